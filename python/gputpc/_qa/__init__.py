"""`gputpc qa`: truth and tracks -> tables -> totals and plots -> report."""
