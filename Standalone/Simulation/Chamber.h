// The TPC as the simulation sees it: a detector's description in double precision, with walls, drift and field.
// Units: cm, kG, radians, time bins.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "Standalone/Simulation/Vector.h"
#include "gputpc/Detector.h"

namespace gputpc::simulation {

// How ionisation becomes ADC counts. The defaults are ALICE's.
struct Amplification {
  double ionisationsPerCm = 14; // primary ones, at minimum ionisation
  double collection = 1;        // the share of the electrons that is amplified
  double adcPerElectron = 2.9;
  double padVariance = 0.02, timeVariance = 0.14; // of one electron's signal, in pads^2 and time bins^2
};

struct Chamber {
  static constexpr double kWallRadiationLengths = 0.03, kWallGrams = 0.9;

  struct Row {
    double x, height, padWidth;
    int pads;
  };

  // Puts the walls a few cm from the rows. Rows without pads get pads across the sector, by default of 0.5 cm.
  // What the detector's response leaves out is estimated from the gas and the pads.
  explicit Chamber(const Detector& detector);
  // A detector's file, or a built-in one with its usual field, sampling and amplification.
  static Chamber load(const std::filesystem::path& source);

  // ALICE's TPC of Run 3, at -0.5 T, with a plain wall in place of its material.
  static Chamber alice();
  // Equal rows in a uniform field.
  static Chamber generic(int sectorsPerSide, int rowCount, RowShape rowShape = RowShape::Straight);
  // Like STAR's first pad plane: 13 short inner rows 5 cm apart, and 32 outer rows 2 cm apart.
  static Chamber uneven();
  // Like sPHENIX's: 48 rows of narrow pads, in a short solenoid of 1.4 T. Its coil and amplification are made up.
  static Chamber compact(RowShape rowShape = RowShape::Arc);
  // Like those planned for electron-positron colliders: 2 x 12 sectors of 220 rows with pads of 1 x 6 mm, at 3.5 T.
  static Chamber collider(RowShape rowShape = RowShape::Arc);

  Detector description() const;
  MaterialLayer wall() const { return {static_cast<float>(innerWall), kWallRadiationLengths, kWallGrams}; }

  int sectors() const { return 2 * sectorsPerSide; }
  bool hasSector(int sector) const { return sides != (sector < sectorsPerSide ? Sides::C : Sides::A); }
  bool hasArcs() const { return rowShape == RowShape::Arc; }
  // Whether the row's last pad is the neighbour of its first.
  bool isClosedRing(const Row& row) const;
  int rowCount() const { return static_cast<int>(rows.size()); }
  int mostPads() const;
  double sectorAngle() const { return 2 * kPi / sectorsPerSide; }
  double alpha(int sector) const { return (sector % sectorsPerSide + 0.5) * sectorAngle() + rotation; }
  double side(int sector) const { return sector < sectorsPerSide ? 1 : -1; }
  double driftBins() const { return halfLength / driftPerBin; }
  int sectorAt(double phi, double z) const;
  // The point in the sector's frame that lies `along` a row from its middle.
  Vector onRow(const Row& row, double along) const;
  Vector fieldAt(Vector point) const;

  // Space charge: true minus measured position, in the sector's frame, at a measured point. At a `strength` of 1 it is
  // zero at the pad plane and a few cm near the walls at full drift, and it varies with azimuth.
  Vector correction(int sector, double x, double y, double drift, double strength) const;

  std::string name;
  int sectorsPerSide;
  Sides sides;
  RowShape rowShape;
  double rotation = 0; // of all sectors, from where the first begins at azimuth 0
  double halfLength;
  double innerWall = 0, outerWall = 0;
  // Crossed with its slant. Where there is none, the inner wall is wall(), and is as thick at every angle.
  std::vector<MaterialLayer> material;
  double radiationLength, density;
  double zOverA, excitationEnergy; // the second in eV
  double diffusionT, diffusionL;
  double driftPerBin = 0.515, microsecondsPerBin = 0.1996;
  double bz = 5;
  std::array<std::array<double, 10>, 3> fieldShape{};
  FieldMap fieldMap; // in place of fieldShape
  std::vector<Row> rows;
  Amplification amplification;
  Response statedResponse;   // only for the description
  double stepInGas = 1;      // of the transport
  bool cutsLastStep = false; // at the pad plane; else the charge of up to one step beyond it arrives before its collision

 private:
  // An even number of pads across the sector, less `frame` cm.
  void addRow(double x, double height, double padWidth, double frame);
  // Rows of equal height between two radii.
  void addModule(double inner, double outer, int rowCount, double padWidth, double frame);
};

} // namespace gputpc::simulation
