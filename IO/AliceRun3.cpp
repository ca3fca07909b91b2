// Pad plane and 0.5 T field shape of the ALICE Run 3 TPC, as the collaboration publishes them. Its gas is the default one.
#include "IO/BuiltInDetectors.h"

namespace gputpc::internal {

Detector aliceRun3()
{
  struct Region {
    double firstX, height;
    float padWidth;
    std::vector<int32_t> pads; // of each row
  };
  const std::vector<Region> regions{{85.225, 0.75, 0.416F, {66, 66, 66, 68, 68, 68, 70, 70, 70, 72, 72, 72, 74, 74, 74, 74, 76}},
                                    {97.975, 0.75, 0.420F, {76, 76, 76, 78, 78, 78, 80, 80, 80, 82, 82, 82, 84, 84, 84}},
                                    {109.225, 0.75, 0.420F, {86, 86, 86, 88, 88, 88, 90, 90, 90, 90, 92, 92, 92, 94, 94, 94}},
                                    {121.225, 0.75, 0.436F, {92, 92, 92, 94, 94, 94, 96, 96, 96, 98, 98, 98, 100, 100, 100}},
                                    {135.2, 1, 0.6F, {76, 76, 76, 76, 78, 78, 78, 80, 80, 80, 80, 82, 82, 82, 84, 84, 84, 84}},
                                    {153.2, 1, 0.6F, {86, 86, 86, 88, 88, 88, 90, 90, 90, 90, 92, 92, 92, 94, 94, 94}},
                                    {171.4, 1.2, 0.608F, {94, 96, 96, 96, 98, 98, 98, 100, 100, 102, 102, 102, 104, 104, 104, 106}},
                                    {190.6, 1.2, 0.588F, {110, 110, 112, 112, 112, 114, 114, 114, 116, 116, 116, 118, 118, 118}},
                                    {209.65, 1.5, 0.604F, {118, 118, 120, 120, 122, 122, 124, 124, 124, 126, 126, 128, 128}},
                                    {229.15, 1.5, 0.607F, {128, 130, 130, 132, 132, 132, 134, 134, 136, 136, 138, 138}}};
  Detector detector;
  detector.name = kAliceRun3;
  detector.sectorsPerSide = 18;
  detector.halfLength = 250;
  for (const Region& region : regions) {
    for (size_t i = 0; i < region.pads.size(); i++) {
      const double x = region.firstX + static_cast<double>(i) * region.height;
      detector.rows.push_back({static_cast<float>(x), static_cast<float>(region.height), region.padWidth, region.pads[i]});
    }
  }
  detector.fieldShape = {{{-2.58322e-05F, 2.25565e-06F, -4.14718e-08F, -2.75252e-06F, -8.72029e-09F, 1.72417e-09F, 3.19352e-07F,
                           -3.28086e-09F, 5.64790e-10F, 8.92193e-09F},
                          {6.37950e-06F, -4.46194e-08F, 9.01212e-07F, 8.26001e-06F, 7.99018e-10F, -7.45108e-09F, 4.81765e-10F, 8.35444e-10F,
                           3.14677e-07F, -1.18421e-09F},
                          {9.99664e-01F, -3.54553e-06F, 7.73497e-06F, -2.90551e-06F, 1.69739e-07F, 5.00872e-10F, 2.10037e-08F, 1.66827e-07F,
                           -2.64136e-09F, -3.02637e-07F}}};
  // Approximate, and averaged over the azimuth. The grams follow from the radiation lengths and the kind of matter.
  detector.material = {{1.86F, 0.0022F, 0.15F},  // the beam pipe, of beryllium
                       {2.3F, 0.0036F, 0.10F},   // the silicon tracker's inner barrel
                       {3.1F, 0.0036F, 0.10F},   //
                       {3.9F, 0.0036F, 0.10F},   //
                       {5.0F, 0.0015F, 0.06F},   // its shell
                       {19.6F, 0.011F, 0.31F},   // the outer barrel
                       {24.5F, 0.011F, 0.31F},   //
                       {34.4F, 0.011F, 0.31F},   //
                       {39.3F, 0.011F, 0.31F},   //
                       {45.0F, 0.003F, 0.12F},   // its shell
                       {54.0F, 0.003F, 0.12F},   // the cage that carries both
                       {61.0F, 0.0054F, 0.19F},  // the TPC's inner containment vessel
                       {70.0F, 0.0009F, 0.03F},  // the insulating gas
                       {78.5F, 0.0074F, 0.27F}}; // the inner field cage, with its strips and rods
  return detector;
}

} // namespace gputpc::internal
