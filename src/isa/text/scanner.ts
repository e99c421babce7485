/**
 * What is wrong with a line, and where. It is no `Error`: a parser that tries several forms throws many of these, and
 * needs no stack trace for any.
 */
export class SyntaxFault {
  constructor(
    /** Counted from 0. */
    readonly column: number,
    readonly cause: string,
    /** How far the line was understood, by which the most telling of several faults is chosen. */
    readonly progress: number = column,
  ) {}
}

const WORD = /[A-Za-z_.$][\w.$]*/y;

/** A cursor in one line of text. It always stands past any white space. */
export class Scanner {
  position = 0;

  constructor(readonly line: string) {
    this.moveTo(0);
  }

  moveTo(position: number): void {
    this.position = position;
    while (this.position < this.line.length && this.line.charCodeAt(this.position) <= 32) this.position++;
  }

  get atEnd(): boolean {
    return this.position >= this.line.length;
  }

  sees(text: string): boolean {
    return this.line.startsWith(text, this.position);
  }

  take(text: string): boolean {
    if (!this.sees(text)) return false;
    this.moveTo(this.position + text.length);
    return true;
  }

  expect(text: string): void {
    if (!this.take(text)) this.expected(`"${text}"`);
  }

  /** The pattern must be sticky. */
  peek(pattern: RegExp): string {
    pattern.lastIndex = this.position;
    return pattern.exec(this.line)?.[0] ?? "";
  }

  match(pattern: RegExp): string {
    const text = this.peek(pattern);
    this.take(text);
    return text;
  }

  peekWord(): string {
    return this.peek(WORD);
  }

  word(): string {
    return this.match(WORD);
  }

  takeWord(word: string): boolean {
    return this.sees(word) && this.peekWord() === word && this.take(word);
  }

  /** Takes a word with the mark after it, such as `offset:` or `abs(`, or else nothing. */
  takeWordAnd(word: string, mark: string): boolean {
    const start = this.position;
    if (this.takeWord(word) && this.take(mark)) return true;
    this.position = start;
    return false;
  }

  /** The index of the next word among `names`, where empty ones are gaps. */
  choose(names: readonly string[], what = `one of ${names.filter(Boolean).join(", ")}`): number {
    const word = this.peek(/\w+/y);
    const index = word ? names.indexOf(word) : -1;
    if (index < 0) this.expected(what);
    this.take(word);
    return index;
  }

  fail(cause: string, column: number = this.position): never {
    throw new SyntaxFault(column, cause, this.position);
  }

  expected(what: string): never {
    const found = this.atEnd ? "the end of the line" : `"${this.peek(/[^\s,]+|,/y)}"`;
    this.fail(`expected ${what}, found ${found}`);
  }
}
