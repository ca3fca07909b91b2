// Every setting, once: GPUTPC_SETTING(type, name, default, least, most, unit, help). The type is float or int32_t.
// The struct, the flags, the settings file and the manual's table all come from this list.
// "hits of 152" scale with the detector's rows, and "GeV/c at 5 kG" with its field.
// clang-format off

// The run
GPUTPC_SETTING(int32_t, dEdx, 1, 0, 1, "", "Compute the truncated mean of the charge per path length")
GPUTPC_SETTING(int32_t, sliceBins, 0, 0, 262143, "time bins", "Process continuous frames in slices of this length; 0: only where memory demands it")
GPUTPC_SETTING(int32_t, overlapCopyClusters, 25000000, 0, 1000000000, "clusters", "A frame of more native clusters is seeded one side after the other, so that a GPU copies the second meanwhile")
GPUTPC_SETTING(float, beamX, 0, -100, 100, "cm", "Where the beam runs")
GPUTPC_SETTING(float, beamY, 0, -100, 100, "cm", "Where the beam runs")
GPUTPC_SETTING(float, beamZ, 0, -1000, 1000, "cm", "The mean z of the collisions")
GPUTPC_SETTING(float, beamLength, 6, 0, 1000, "cm", "The r.m.s. spread of the collisions in z")
GPUTPC_SETTING(float, beamDistance, 10, 0, 1000, "cm", "A track that misses the beam by more does not tell its time0")

// Particles in the gas
GPUTPC_SETTING(float, mass, 0.13957F, 0.0005F, 10, "GeV/c2", "The mass that the fit assumes")
GPUTPC_SETTING(float, followMass, 0.5F, 0.0005F, 10, "GeV/c2", "The mass that sets the scattering while hits are collected and segments matched")
GPUTPC_SETTING(float, minBetaGamma, 0.3F, 0.05F, 100, "", "No particle is taken to be slower")
GPUTPC_SETTING(float, maxLossPerCm, 0.001F, 0, 0.01F, "1/cm", "The largest relative loss of momentum")
GPUTPC_SETTING(float, stragglingLength, 10, 0, 1e4F, "cm", "The path over which the energy loss is as uncertain as it is large")
GPUTPC_SETTING(float, minField, 0.1F, 0.01F, 100, "kG", "In a weaker field no momentum is measured")
GPUTPC_SETTING(float, momentumWithoutField, 0.85F, 0.01F, 1000, "GeV/c", "Sets the scattering where no momentum is measured")
GPUTPC_SETTING(float, minPt, 0.04F, 0.005F, 10, "GeV/c at 5 kG", "The softest track that seeds are made for")

// Cluster errors
GPUTPC_SETTING(float, chargePerElectron, 2.9F, 0.001F, 1e4F, "ADC", "Turns a native cluster's total charge into electrons")
GPUTPC_SETTING(float, electronsPerCm, 28, 1, 1e4F, "1/cm", "The ionisation assumed for space points")
GPUTPC_SETTING(float, errorPad, 0.19F, 0, 100, "pads^2", "What the pads add to one electron's variance")
GPUTPC_SETTING(float, errorTimeBin, 0.22F, 0, 100, "time bins^2", "What the sampling adds to one electron's variance")
GPUTPC_SETTING(float, errorAngle, 0.023F, 0, 1, "", "The variance from a track's inclination, over the square of its extent along the row")
GPUTPC_SETTING(float, clusterReach, 4.4F, 1, 1000, "pads or time bins", "A longer streak falls apart into several native clusters, which may lie anywhere along it")
GPUTPC_SETTING(float, responsePad, 0.2F, 0, 100, "pads^2", "The squared width of a point charge")
GPUTPC_SETTING(float, responseTimeBin, 0.28F, 0, 100, "time bins^2", "The squared width of a point charge")
GPUTPC_SETTING(float, errorExcessWidth, 1.7F, 0, 100, "", "The variance for each unit of squared width beyond the expected one")
GPUTPC_SETTING(float, errorExcessAcross, 0.26F, 0, 100, "", "The same, for excess width in the other coordinate")
GPUTPC_SETTING(float, errorSplit, 0.015F, 0, 100, "", "The variance of a split or single-pad cluster, over its squared width")
GPUTPC_SETTING(float, edgePads, 1.5F, 0, 100, "pads", "A native cluster this near to the row's end is cut off")
GPUTPC_SETTING(float, errorEdge, 1, 0, 100, "pads^2", "The variance of a cluster that the row's end or a dead pad cuts off")
GPUTPC_SETTING(float, errorShared, 0.14F, 0, 10, "cm", "Added in quadrature for a cluster that is on several tracks")
GPUTPC_SETTING(float, errorFloor, 0.01F, 0.001F, 10, "cm", "Added in quadrature for every native cluster")
GPUTPC_SETTING(float, errorFloorPoints, 0.09F, 0.001F, 10, "cm", "Added in quadrature for every space point without errors of its own")
GPUTPC_SETTING(float, errorTails, 1.35F, 0.01F, 100, "", "Scales the variances above, which describe the core of the residuals, to cover their tails")
GPUTPC_SETTING(float, sectorMargin, 1.5F, 0, 100, "cm", "The blind strip at each side of a sector, where the rows' pads are not given")

// Seeding
GPUTPC_SETTING(int32_t, seedBands, 2, 0, 3, "", "Rounds that seed only in a band of rows, before one seeds on all hits that are left")
GPUTPC_SETTING(int32_t, seedBandRows, 16, 8, 512, "rows", "The width of such a band")
GPUTPC_SETTING(int32_t, seedBandMinChain, 3, 3, 100, "hits", "The shortest chain that gives a seed in a band")
GPUTPC_SETTING(int32_t, seedBandMinHits, 24, 3, 512, "hits of 152", "The shortest tracklet that is kept from a band")
GPUTPC_SETTING(float, seedBandSlopeY, 1.3F, 0.01F, 10, "", "In a band, the largest dy/dx against the radial direction")
GPUTPC_SETTING(float, seedBandSlopeZ, 1.8F, 0.01F, 20, "", "In a band, the largest dz/dx")
GPUTPC_SETTING(int32_t, seedLongChain, 9, 3, 100, "hits", "After the bands, chains of this length are followed first, and shorter ones only if they are then still free")
GPUTPC_SETTING(int32_t, seedMinChain, 4, 3, 100, "hits", "The shortest chain that gives a seed after the bands")
GPUTPC_SETTING(float, seedSlopeY, 2, 0.01F, 10, "", "After the bands, the largest dy/dx against the radial direction")
GPUTPC_SETTING(float, seedSlopeZ, 3.5F, 0.01F, 20, "", "After the bands, the largest dz/dx")
GPUTPC_SETTING(float, neighboursTolerance, 0.7F, 0.01F, 10, "cm", "How far the third of three hits may lie off the line through two, beyond what curvature explains")
GPUTPC_SETTING(float, neighboursSlopeTolerance, 0.6F, 0, 10, "", "Added in quadrature to that, times the length of the track's streak along the row")
GPUTPC_SETTING(int32_t, seedRows, 20, 4, 512, "rows", "The three hits of a seed lie at most this far apart")
GPUTPC_SETTING(float, seedError, 0.15F, 0.001F, 10, "cm", "The error of a hit in the circle through three")

// Following
GPUTPC_SETTING(float, maxSnp, 0.96F, 0.1F, 0.99F, "", "A track is followed up to this sine of its local azimuth")
GPUTPC_SETTING(float, followMinWindow, 0.6F, 0.01F, 10, "cm", "The search window of a track that is exactly known")
GPUTPC_SETTING(float, followWindowSigmas, 3, 0, 100, "", "The window grows by this many errors of the prediction")
GPUTPC_SETTING(float, followMaxWindow, 1.4F, 0.01F, 10, "cm", "The widest window, before the track's inclination is added")
GPUTPC_SETTING(float, followMaxChi2, 20, 1, 1000, "", "A hit with a larger chi2 is not taken")
GPUTPC_SETTING(float, followChi2Cost, 0.17F, 0, 10, "", "A hit scores 1 less this times its chi2; a track ends where its score is highest")
GPUTPC_SETTING(float, followGapCost, 0.7F, 0, 10, "", "What an empty row costs")
GPUTPC_SETTING(float, followBlindCost, 0.1F, 0, 10, "", "What a row costs that is dead or between two sectors")
GPUTPC_SETTING(float, followMaxDeficit, 6, 0, 1000, "", "Following stops this far below the highest score")
GPUTPC_SETTING(int32_t, trackFollowingMaxRowGap, 4, 0, 512, "rows", "More empty rows than this end a tracklet; dead ones do not count")
GPUTPC_SETTING(int32_t, followMaxTaken, 8, 1, 512, "hits", "A tracklet ends after so many hits in a row that earlier rounds have taken")

// Selection
GPUTPC_SETTING(float, trackletMaxSharedFraction, 0.1F, 0, 1, "", "The share of a tracklet's hits so far that heavier ones may own")
GPUTPC_SETTING(float, trackletMinSharedNormFactor, 0, 0, 100, "", "For that share, a tracklet counts as at least this times its least number of hits")
GPUTPC_SETTING(int32_t, minHitsStiff, 12, 3, 512, "hits of 152", "The shortest segment")
GPUTPC_SETTING(int32_t, minHitsSoft, 12, 3, 512, "hits of 152", "The shortest segment below softPt")
GPUTPC_SETTING(int32_t, minHitsSoftest, 10, 3, 512, "hits of 152", "The shortest segment below half of softPt")
GPUTPC_SETTING(float, softPt, 0.2F, 0.001F, 100, "GeV/c at 5 kG", "Below it, tracks cross fewer rows")
GPUTPC_SETTING(int32_t, minNClustersTrackSeed, -1, -1, 512, "hits", "Replaces the three limits above, unless it is -1")

// Merging
GPUTPC_SETTING(int32_t, mergeFitRows, 40, 3, 512, "rows", "The stretch at each end of a segment that is fitted for matching")
GPUTPC_SETTING(float, mergeMaxGap, 60, 0, 1000, "cm", "The longest gap in x between two segments of a track")
GPUTPC_SETTING(int32_t, mergeMaxOverlap, 10, 0, 512, "rows", "The most rows that two segments of a track may both cover")
GPUTPC_SETTING(float, mergeMaxChi2, 30, 0, 1000, "", "The limit on the chi2 of the five parameters' difference")
GPUTPC_SETTING(float, mergeGapChi2, 0.2F, 0, 100, "1/row", "Added to that chi2 for each row of the gap")
GPUTPC_SETTING(float, mergeErrorPosition, 0.1F, 0, 10, "cm", "Added in quadrature to the difference in y and z")
GPUTPC_SETTING(float, mergeErrorAngle, 0.004F, 0, 1, "rad", "Added in quadrature to the difference in snp and tgl")
GPUTPC_SETTING(float, electrodeTolerance, 1.5F, 0, 100, "cm", "How far beyond the electrode a crossing track's segment may end")
GPUTPC_SETTING(int32_t, extrapolationMaxRowGap, 8, 0, 512, "rows", "More empty rows than this end the extension of a merged track")
GPUTPC_SETTING(float, cloneMaxSharedFraction, 0.5F, 0, 1, "", "A track is a clone if longer ones hold more of its hits")
GPUTPC_SETTING(float, legMaxDistance, 1.5F, 0, 100, "cm", "How well two legs of a looper must agree on where they turn; 0 joins none")
GPUTPC_SETTING(float, legMaxDeviation, 0.08F, 0.001F, 1, "", "That distance grows by this share of the unseen path; also the limit on curvature and dip")
GPUTPC_SETTING(float, legMaxPath, 80, 0, 1000, "cm", "The longest unseen path from a leg's end to where it turns")

// The fit
GPUTPC_SETTING(float, softChi2, 4, 0.1F, 1000, "", "A hit with a larger chi2 gets a smaller weight")
GPUTPC_SETTING(float, outlierChi2, 18, 1, 1e4F, "", "A hit this far from the smoothed track is rejected")
GPUTPC_SETTING(float, kinkChi2, 45, 1, 1e6F, "", "A track is split where two helices fit it better than one by this much, times its chi2 per degree of freedom if that exceeds 1")
GPUTPC_SETTING(float, kinkChi2WithoutField, 150, 1, 1e6F, "", "The same where no momentum is measured, so that a soft track's scattering looks like kinks")
GPUTPC_SETTING(float, kinkHitChi2, 10, 1, 1e4F, "", "The most that one hit adds to that")
GPUTPC_SETTING(int32_t, minTrackHits, 10, 3, 512, "hits", "The shortest fitted track; at most half the rows")
GPUTPC_SETTING(float, dEdxKeep, 0.7F, 0.05F, 1, "", "The share of the lowest charges that the truncated mean keeps")
// clang-format on
