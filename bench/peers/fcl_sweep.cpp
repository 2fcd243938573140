// FCL, for sampling.h.
#include "fcl_objects.h"
#include "sampling.h"

int main(int argc, char **argv)
{
    return run_driver(argc, argv,
                      {{"sample", sampling::fastest<Fcl<fcl::OBBd>, Fcl<fcl::OBBRSSd>>}});
}
