"""`gputpc run` under Open MPI's mpirun."""

import os

from program import PROGRAM, ProgramTest

MPIRUN = [os.environ["GPUTPC_MPIRUN"], "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "pml", "ob1"]
ENVIRONMENT = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # Open MPI frees little at its end


class SeveralRanks(ProgramTest):
    def mpirun(self, *argument_lists, code=0):
        """One rank for each list."""
        ranks = [word for arguments in argument_lists for word in (":", "-n", "1", PROGRAM, "run", "-c", *arguments.split())]
        return self.call([*MPIRUN, *ranks[1:]], code, env=ENVIRONMENT)

    def test_each_frame_is_made_once_with_the_bytes_of_one_process(self):
        names = [self.frame(f"frame{number}", seed=1 + number % 3).name for number in range(8)]
        self.mpirun(*[f"{' '.join(names)} --output out --report report.json"] * 3)
        self.run_on_cpu(f"{' '.join(names)} --output alone")
        report = self.json("report.json")
        self.assertEqual([entry["name"] for entry in report["frames"]], names)
        self.assertEqual(report["summary"]["done"], 8)
        self.assertEqual({entry["rank"] for entry in report["frames"]}, {0, 1, 2})
        for name in names:
            self.assertEqual(self.result_bytes(f"out/{name}"), self.result_bytes(f"alone/{name}"))

    def test_a_busy_rank_leaves_the_frames_to_a_free_one(self):
        self.series("long", dict.fromkeys(range(150), 1))
        names = [self.frame(f"short{number}").name for number in range(5)]
        self.mpirun(*[f"long {' '.join(names)} --batch 1 --report report.json"] * 2)
        ranks = [entry["rank"] for entry in self.json("report.json")["frames"] if entry["name"] != "long"]
        self.assertGreaterEqual(ranks.count(1), 4)  # rank 0 may have read one ahead

    def test_a_bad_frame_fails_the_job_and_resume_finishes_it(self):
        self.frame("a")
        arguments = ["a b --output out --resume --report report.json"] * 3
        self.assertIn("gputpc: b: ", self.mpirun(*arguments, code=1).stderr)
        self.assertEqual(self.statuses(), ["done", "failed"])
        self.frame("b")
        self.mpirun(*arguments)
        self.assertEqual(self.statuses(), ["skipped", "done"])

    def test_ranks_with_different_frames_are_refused(self):
        self.assertIn("different frames", self.mpirun("a", "b", code=2).stderr)

    def test_a_rank_that_cannot_start_ends_the_job(self):
        self.frame("a")
        self.assertIn("no such device", self.mpirun("a", "a --gpuDevice 5", code=2).stderr)

    def test_the_program_needs_no_mpi_library_by_itself(self):
        libraries = self.call(["ldd", PROGRAM]).stdout
        self.assertIn("libgputpc", libraries)
        self.assertNotIn("libmpi", libraries)
