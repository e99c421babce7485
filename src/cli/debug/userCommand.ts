import { spawn } from "node:child_process";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function quoted(path: string): string {
  return process.platform === "win32" ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}

/** Whether a shell command exits with 0 in time. The path takes the place of each `{}`, or else goes at the end. */
export function succeeds(command: string, path: string, timeout: number): Promise<boolean> {
  const line = command.includes("{}") ? command.replaceAll("{}", () => quoted(path)) : `${command} ${quoted(path)}`;
  // In a group of its own, whatever the shell starts can be stopped with it.
  const detached = process.platform !== "win32";
  const child = spawn(line, { shell: true, stdio: "ignore", detached });
  const stop = (): void => {
    try {
      process.kill(detached ? -Number(child.pid) : Number(child.pid), "SIGKILL");
    } catch {
      // It has ended already.
    }
  };
  const timer = timeout > 0 ? setTimeout(stop, timeout * 1000) : undefined;
  for (const signal of ENDING_SIGNALS) process.prependListener(signal, stop);
  return new Promise((resolve) => {
    const finish = (status: unknown): void => {
      clearTimeout(timer);
      for (const signal of ENDING_SIGNALS) process.off(signal, stop);
      resolve(status === 0);
    };
    child.once("exit", finish).once("error", finish);
  });
}
