// Every setting, once: GPUTPC_SETTING(type, name, default, least, most, unit, help). The type is float or int32_t.
// The struct, the flags, the settings file and the manual's table all come from this list.
GPUTPC_SETTING(int32_t, dEdx, 1, 0, 1, "", "Compute the truncated mean of the charge per path length")
GPUTPC_SETTING(float, mass, 0.13957F, 0.0005F, 10, "GeV/c2", "The mass that the fit assumes")
GPUTPC_SETTING(int32_t, sliceBins, 0, 0, 262143, "time bins", "Process continuous frames in slices of this length; 0: only where memory demands it")
