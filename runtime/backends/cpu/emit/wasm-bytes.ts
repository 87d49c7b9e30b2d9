// A growing buffer with the encodings of the WebAssembly binary format.

/** One byte, or a prefix byte in bits 16 to 23 and the instruction's number below. */
export type Opcode = number;

export class WasmBytes {
  #buffer = new Uint8Array(64);
  #length = 0;

  get bytes(): Uint8Array<ArrayBuffer> {
    return this.#buffer.subarray(0, this.#length);
  }

  byte(byte: number): this {
    if (this.#length === this.#buffer.length) this.#reserve(1);
    this.#buffer[this.#length++] = byte;
    return this;
  }

  raw(bytes: ArrayLike<number>): this {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
    return this;
  }

  unsigned(value: number): this {
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.byte((rest & 0x7f) | 0x80);
    return this.byte(rest);
  }

  signed(value: number | bigint): this {
    let rest = value;
    while (rest < -64 || rest >= 64) {
      this.byte(lowSevenBits(rest) | 0x80);
      rest = typeof rest === 'number' ? rest >> 7 : rest >> 7n;
    }
    return this.byte(lowSevenBits(rest));
  }

  opcode(opcode: Opcode): this {
    return opcode > 0xff ? this.byte(opcode >> 16).unsigned(opcode & 0xffff) : this.byte(opcode);
  }

  /** The elements of a typed array as they lie in memory. */
  elements(array: ArrayBufferView): this {
    return this.raw(new Uint8Array(array.buffer));
  }

  name(text: string): this {
    return this.sized(new TextEncoder().encode(text));
  }

  /** A count followed by the items. */
  list<Item>(items: readonly Item[], write: (item: Item, position: number) => void): this {
    this.unsigned(items.length);
    items.forEach(write);
    return this;
  }

  /** A length in bytes followed by the content. */
  sized(content: Uint8Array): this {
    return this.unsigned(content.length).raw(content);
  }

  #reserve(count: number): void {
    if (this.#length + count <= this.#buffer.length) return;
    const larger = new Uint8Array(4 * this.#length + count);
    larger.set(this.#buffer);
    this.#buffer = larger;
  }
}

function lowSevenBits(value: number | bigint): number {
  return typeof value === 'number' ? value & 0x7f : Number(value & 0x7fn);
}
