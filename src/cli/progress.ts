/** How far a batch is, on standard error: a line that changes on a terminal, and elsewhere a line now and then. */

const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 2000;

export class Progress {
  private readonly start: number = performance.now();
  private readonly isTerminal: boolean = process.stderr.isTTY === true;
  private shownAt: number = this.start;
  private isOnScreen = false;
  private done = 0;
  private failed = 0;

  constructor(private readonly total: number) {}

  advance(done: number, failed: number): void {
    this.done += done;
    this.failed += failed;
    const now = performance.now();
    // A log gets its lines ever more rarely, so that an hour's batch doesn't fill it.
    const interval = this.isTerminal ? TERMINAL_INTERVAL_MS : Math.max(LOG_INTERVAL_MS, (now - this.start) / 4);
    if (now - this.shownAt < interval || this.done === this.total) return;
    this.shownAt = now;
    const left = Math.ceil((((now - this.start) / this.done) * (this.total - this.done)) / 1000);
    const line = `${this.done}/${this.total} done, ${this.failed} failed, about ${left} s left`;
    process.stderr.write(this.isTerminal ? `\r\x1b[K${line}` : `${line}\n`);
    this.isOnScreen = this.isTerminal;
  }

  /** Makes room for other output. */
  clear(): void {
    if (this.isOnScreen) process.stderr.write("\r\x1b[K");
    this.isOnScreen = false;
  }
}
