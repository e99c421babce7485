/** The messages of `wavelift serve`, which are alike in both directions. `docs/serve.md` describes them. */

export const PROTOCOL_VERSION = 1;
export const MAX_JSON_BYTES = 1 << 20;
export const MAX_DATA_BYTES = 64 << 20;
const HEADER_BYTES = 20;

export const enum Operation {
  Compile = 1,
  Plan = 2,
}

export const enum Status {
  Done,
  Failed,
  NeedsMemory,
  /** The stream can't be followed any further, and the server ends. */
  Broken,
}

export interface Frame {
  readonly id: number;
  /** A request's `Operation`, or a reply's `Status`. */
  readonly code: number;
  readonly json: Uint8Array;
  readonly data: Uint8Array;
}

/** A request that is answered without being read. */
export interface Refusal {
  readonly id: number;
  readonly status: Status.Failed | Status.Broken;
  readonly error: string;
}

export function encodeFrame(id: number, code: number, json: object, data: readonly Uint8Array[] = []): Buffer {
  const text = Buffer.from(JSON.stringify(json));
  const dataBytes = data.reduce((sum, { length }) => sum + length, 0);
  const header = Uint32Array.of(PROTOCOL_VERSION, id, code, text.length, dataBytes);
  return Buffer.concat([new Uint8Array(header.buffer), text, ...data]);
}

class ByteStream {
  private readonly chunks: AsyncIterator<Uint8Array>;
  private rest: Uint8Array = new Uint8Array();

  constructor(source: AsyncIterable<Uint8Array>) {
    this.chunks = source[Symbol.asyncIterator]();
  }

  /** Reads into `into`, or into nothing. Returns how many bytes there were before the stream ended. */
  async take(length: number, into?: Uint8Array): Promise<number> {
    let taken = 0;
    while (taken < length) {
      if (this.rest.length === 0) {
        const { done, value } = await this.chunks.next();
        if (done) break;
        this.rest = value;
      }
      const piece = this.rest.subarray(0, length - taken);
      into?.set(piece, taken);
      this.rest = this.rest.subarray(piece.length);
      taken += piece.length;
    }
    return taken;
  }
}

/** One that is too large is refused as soon as its header is there, and then skipped. */
export async function* readFrames(source: AsyncIterable<Uint8Array>): AsyncGenerator<Frame | Refusal> {
  const stream = new ByteStream(source);
  for (;;) {
    const header = new Uint32Array(HEADER_BYTES / 4);
    const bytes = new Uint8Array(header.buffer);
    // The version comes alone, so that someone who types a line gets an answer.
    const started = await stream.take(4, bytes);
    if (started === 0) return;
    if (started === 4 && header[0] !== PROTOCOL_VERSION) {
      const error = `a request starts with the protocol's version, ${PROTOCOL_VERSION}, as a 32-bit word, not with ${header[0]}`;
      return yield { id: 0, status: Status.Broken, error };
    }
    const hasHeader = (await stream.take(HEADER_BYTES - 4, bytes.subarray(4))) === HEADER_BYTES - 4;
    const [, id, code, jsonBytes, dataBytes] = header;
    const length = jsonBytes + dataBytes;
    const fits = jsonBytes <= MAX_JSON_BYTES && dataBytes <= MAX_DATA_BYTES;
    if (hasHeader && !fits) {
      const limits = `${MAX_JSON_BYTES >> 20} MiB of JSON and ${MAX_DATA_BYTES >> 20} MiB of data`;
      yield {
        id,
        status: Status.Failed,
        error: `a request has at most ${limits}, not ${jsonBytes} and ${dataBytes} bytes`,
      };
    }
    const body = hasHeader && fits ? new Uint8Array(length) : undefined;
    if (!hasHeader || (await stream.take(length, body)) < length) {
      return yield { id, status: Status.Broken, error: "the input ends within a request" };
    }
    if (body) yield { id, code, json: body.subarray(0, jsonBytes), data: body.subarray(jsonBytes) };
  }
}
