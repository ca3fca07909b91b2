"""`gputpc run` as the tasks of an srun without MPI, which it knows only from their environment."""

import os

from program import ProgramTest


class Srun(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in "abcde":
            self.frame(name)

    def task(self, number, arguments, **variables):
        slurm = {"SLURM_PROCID": str(number), "SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2"} | variables
        return self.run_on_cpu(arguments, env=os.environ | slurm)

    def test_tasks_share_the_frames_and_write_their_own_reports(self):
        for number, report, share in ((0, "report.json", "ace"), (1, "report.1.json", "bd")):
            self.task(number, "a b c d e --output out --report report.json")
            self.assertEqual([entry["name"] for entry in self.json(report)["frames"]], list(share))
        self.assertEqual(self.names_in("out"), list("abcde"))

    def test_a_batch_script_is_no_step(self):
        self.task(0, "a b --output out", SLURM_STEP_NUM_TASKS="")
        self.assertEqual(self.names_in("out"), ["a", "b"])

    def test_a_task_that_may_have_its_own_frames_does_them_all_and_says_so(self):
        self.assertIn("--shareFrames", self.task(1, "a --output out").stderr)
        self.assertIn("--shareFrames", self.task(1, "b c --output out", SLURM_TASK_PID=str(os.getpid())).stderr)
        self.assertEqual(self.names_in("out"), ["a", "b", "c"])

    def test_the_flag_decides(self):
        self.task(1, "a --output out --shareFrames 1")
        self.assertEqual(self.task(1, "b c --output out --shareFrames 0").stderr, "")
        self.assertEqual(self.names_in("out"), ["b", "c"])
