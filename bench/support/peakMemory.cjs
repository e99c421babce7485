// Preloaded into a process, to have it say how many kilobytes it held at most.
process.on("exit", () => process.stderr.write(`\npeak ${process.resourceUsage().maxRSS}\n`));
