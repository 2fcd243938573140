// FCL, as a library for sampling.h and for OMPL.
#pragma once

#include "robot.h"

#include <fcl/broadphase/broadphase_dynamic_AABB_tree.h>
#include <fcl/narrowphase/collision.h>

template <class Volume> struct Fcl {
    using Object = fcl::CollisionObjectd;
    using Manager = fcl::DynamicAABBTreeCollisionManagerd;

    static std::unique_ptr<Object> object_of(const sampling::Mesh &mesh)
    {
        std::vector<fcl::Triangle> faces;
        for (const auto &[a, b, c] : mesh.faces)
            faces.emplace_back(a, b, c);
        const auto model = std::make_shared<fcl::BVHModel<Volume>>();
        model->beginModel();
        model->addSubModel(mesh.points, faces);
        model->endModel();
        return std::make_unique<Object>(model);
    }

    static bool touches(const Manager &room, Object &link, const sampling::Pose &pose)
    {
        link.setTransform(pose);
        link.computeAABB();
        fcl::CollisionResultd result;
        room.collide(&link, &result, [](Object *a, Object *b, void *found) {
            static const fcl::CollisionRequestd request;
            return fcl::collide(a, b, request, *static_cast<fcl::CollisionResultd *>(found)) > 0;
        });
        return result.isCollision();
    }
};
