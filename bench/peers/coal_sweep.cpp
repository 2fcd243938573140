// coal, for sampling.h.
#include "sampling.h"

#include <coal/BVH/BVH_model.h>
#include <coal/broadphase/broadphase_dynamic_AABB_tree.h>
#include <coal/collision.h>

namespace
{

struct FirstHit : coal::CollisionCallBackBase {
    coal::CollisionRequest request{coal::NO_REQUEST, 1};
    coal::CollisionResult result;

    bool collide(coal::CollisionObject *a, coal::CollisionObject *b) override
    {
        return coal::collide(a, b, request, result) > 0;
    }
};

template <class Volume> struct Coal {
    using Object = coal::CollisionObject;
    using Manager = coal::DynamicAABBTreeCollisionManager;

    static std::unique_ptr<Object> object_of(const sampling::Mesh &mesh)
    {
        std::vector<coal::Triangle> faces;
        for (const auto &[a, b, c] : mesh.faces)
            faces.emplace_back(a, b, c);
        const auto model = std::make_shared<coal::BVHModel<Volume>>();
        model->beginModel();
        model->addSubModel(mesh.points, faces);
        model->endModel();
        return std::make_unique<Object>(model);
    }

    static bool touches(const Manager &room, Object &link, const sampling::Pose &pose)
    {
        link.setTransform(coal::Matrix3s(pose.linear()), coal::Vec3s(pose.translation()));
        link.computeAABB();
        FirstHit callback;
        // Otherwise it goes on bounding the distance between boxes that are apart.
        callback.request.break_distance = callback.request.distance_upper_bound = 0;
        room.collide(&link, &callback);
        return callback.result.isCollision();
    }
};

} // namespace

int main(int argc, char **argv)
{
    return run_driver(argc, argv,
                      {{"sample", sampling::fastest<Coal<coal::OBB>, Coal<coal::OBBRSS>>}});
}
