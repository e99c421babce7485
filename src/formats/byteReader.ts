import { InputError } from "../isa/errors.js";

const utf8 = new TextDecoder();

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function startsWith(bytes: Uint8Array, magic: string): boolean {
  return [...magic].every((character, index) => bytes[index] === character.charCodeAt(0));
}

/** Little-endian reads of an untrusted file, in which running off the end is an input error. */
export class ByteReader {
  private readonly view: DataView;

  /** `what` names these bytes in messages, such as "the file". */
  constructor(
    readonly bytes: Uint8Array,
    private readonly what: string,
  ) {
    this.view = viewOf(bytes);
  }

  part(offset: number, length: number, what: string): ByteReader {
    this.need(offset, length, what);
    return new ByteReader(this.bytes.subarray(offset, offset + length), what);
  }

  /** A table of `count` entries that lie `size` bytes apart. */
  entries(offset: number, count: number, size: number, what: string): ByteReader[] {
    const table = this.part(offset, count * size, what);
    return Array.from({ length: count }, (_, index) => table.part(index * size, size, what));
  }

  u8(offset: number): number {
    return this.view.getUint8(this.need(offset, 1));
  }

  u16(offset: number): number {
    return this.view.getUint16(this.need(offset, 2), true);
  }

  u32(offset: number): number {
    return this.view.getUint32(this.need(offset, 4), true);
  }

  /** Exact for every size and offset that a real file can hold. */
  u64(offset: number): number {
    return Number(this.view.getBigUint64(this.need(offset, 8), true));
  }

  i64(offset: number): number {
    return Number(this.view.getBigInt64(this.need(offset, 8), true));
  }

  text(offset: number, length: number): string {
    return utf8.decode(this.part(offset, length, "a name").bytes);
  }

  zeroTerminated(offset: number): string {
    const end = this.bytes.indexOf(0, offset);
    return this.text(offset, (end < 0 ? this.bytes.length : end) - offset);
  }

  private need(offset: number, length: number, wanted: string = "a field"): number {
    if (offset >= 0 && length >= 0 && offset + length <= this.bytes.length) return offset;
    throw new InputError(
      `cut short or damaged: ${this.what} has ${this.bytes.length} bytes, ` +
        `but ${wanted} should lie at bytes ${offset} to ${offset + length}`,
    );
  }
}
