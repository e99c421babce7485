import { SpvOp } from "./constants.js";
import type { Module } from "./module.js";
import { type Id, stringLiteral } from "./words.js";

/** An instruction has at most 65,535 words. */
const MAX_CHARACTERS = 250_000;
const UNKNOWN_LANGUAGE = 0;

/** The guest's code as a source file, in ASCII. */
export interface SourceFile {
  readonly name: string;
  readonly text: string;
  /** Counted from 1. */
  lineOf(pc: number): number;
}

/** Embeds the source, and puts an `OpLine` before the code of each guest instruction. */
export class DebugLines {
  private readonly file: Id;
  private line = 0;

  constructor(
    private readonly m: Module,
    private readonly source: SourceFile,
  ) {
    const { name, text } = source;
    const part = (start: number): number[] => stringLiteral(text.slice(start, start + MAX_CHARACTERS));
    this.file = m.newId();
    m.debug.list(SpvOp.String, [this.file, ...stringLiteral(name)]);
    m.debug.list(SpvOp.Source, [UNKNOWN_LANGUAGE, 0, this.file].concat(part(0)));
    for (let start = MAX_CHARACTERS; start < text.length; start += MAX_CHARACTERS) {
      m.debug.list(SpvOp.SourceContinued, part(start));
    }
  }

  /** An `OpLine` holds only to the end of its block. */
  startBlock(): void {
    this.line = 0;
  }

  mark(pc: number): void {
    const line = this.source.lineOf(pc);
    if (line !== this.line) this.m.code.add(SpvOp.Line, this.file, line, 0);
    this.line = line;
  }
}
