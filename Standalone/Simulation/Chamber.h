// The TPC as the simulation sees it: a detector's description in double precision, with walls, drift and field.
// Units: cm, kG, radians, time bins.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "Standalone/Simulation/Vector.h"
#include "gputpc/Detector.h"

namespace gputpc::simulation {

struct Chamber {
  struct Row {
    double x, height, padWidth;
    int pads;
  };

  // Puts the walls a few cm from the rows. Rows without pads get pads of 0.5 cm across the sector.
  explicit Chamber(const Detector& detector);

  // ALICE's TPC of Run 3, at -0.5 T.
  static Chamber alice();
  // Equal rows in a uniform field.
  static Chamber generic(int sectorsPerSide, int rowCount);
  // Like STAR's first pad plane: 13 short inner rows 5 cm apart, and 32 outer rows 2 cm apart.
  static Chamber uneven();

  Detector description() const;

  int sectors() const { return 2 * sectorsPerSide; }
  int rowCount() const { return static_cast<int>(rows.size()); }
  int mostPads() const;
  double sectorAngle() const { return 2 * kPi / sectorsPerSide; }
  double alpha(int sector) const { return (sector % sectorsPerSide + 0.5) * sectorAngle() + rotation; }
  double side(int sector) const { return sector < sectorsPerSide ? 1 : -1; }
  double driftBins() const { return halfLength / driftPerBin; }
  int sectorAt(double phi, double z) const;
  Vector fieldAt(Vector point) const;

  // Space charge: true minus measured position, in the sector's frame, at a measured point. At a `strength` of 1 it is
  // zero at the pad plane and a few cm near the walls at full drift, and it varies with azimuth.
  Vector correction(int sector, double x, double y, double drift, double strength) const;

  std::string name;
  int sectorsPerSide;
  double rotation = 0; // of all sectors, from where the first begins at azimuth 0
  double halfLength;
  double innerWall = 0, outerWall = 0;
  double radiationLength, density;
  double diffusionT, diffusionL;
  double driftPerBin = 0.515, microsecondsPerBin = 0.1996;
  double bz = 5;
  std::array<std::array<double, 10>, 3> fieldShape{};
  std::vector<Row> rows;

 private:
  void addRow(double x, double height, double padWidth);
};

} // namespace gputpc::simulation
