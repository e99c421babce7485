/** Reads a compressed block from its lowest bit up. */
export class BitReader {
  private position = 0;

  constructor(private readonly dwords: readonly number[]) {}

  read(width: number): number {
    let value = 0;
    for (let bit = 0; bit < width; bit++, this.position++) {
      value |= ((this.dwords[this.position >> 5] >> this.position) & 1) << bit;
    }
    return value;
  }

  readMany(count: number, width: number): number[] {
    return Array.from({ length: count }, () => this.read(width));
  }
}
