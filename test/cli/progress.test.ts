import { expect, onTestFinished, test, vi } from "vitest";
import { Progress } from "../../src/cli/progress.js";

test("a log gets a line now and then, with the time that is left", () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const progress = new Progress(100);
  for (let second = 1; second <= 5; second++) {
    now.mockReturnValue(1000 * second);
    progress.advance(20, second % 2);
  }
  expect(write.mock.calls.flat()).toEqual([
    "40/100 done, 1 failed, about 3 s left\n",
    "80/100 done, 2 failed, about 1 s left\n",
  ]);
});
