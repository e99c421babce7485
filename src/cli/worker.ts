/** A child process of the pool. It answers one task at a time, and ends when its parent does. */

import { perform, type Task } from "./tasks.js";

process.on("message", async (task: Task) => process.send?.({ result: await perform(task) }));
process.on("disconnect", () => process.exit());
