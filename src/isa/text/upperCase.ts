/** Assembly in capitals, as manuals and some disassemblers print it. */

/** Names that LLVM itself spells in capitals. */
const CONSTANT =
  /^(?:(?:BUF|SQ_RSRC|HW_REG|MSG|GS_OP|SYSMSG|UC_VERSION|BYTE|WORD|UNUSED)_\w+|DWORD|BITMASK_PERM|SWAP|REVERSE|BROADCAST|CUBE|\dD\w*)$/;
const REGISTER = /^(?:[VS]\d*|TTMP\d*|(?:VCC|EXEC)(?:_LO|_HI)?|M0|SCC|NULL|OFF)$/;
const DEFINITION = /^[ \t]*(?:([\w.$]+)[ \t]*[:=]|\.(?:set|equ)[ \t]+([\w.$]+))/gim;
const LOUD_STATEMENT = /^[ \t]*(?:[\w.$]+:[ \t]*)?\.?[A-Z][A-Z\d_]*(?:[ \t]|$)/;

/** The text's own symbols keep their case. In a statement whose mnemonic is in lower case, only registers change. */
export function foldUpperCase(text: string): string {
  if (!/[A-Z]/.test(text)) return text;
  const symbols = new Set(Array.from(text.matchAll(DEFINITION), (match) => match[1] ?? match[2]));
  const foldLine = (line: string): string => {
    const isLoud = LOUD_STATEMENT.test(line);
    return line.replace(/[\w.$]+/g, (word, offset: number) => {
      const isSwizzleMode = word === "QUAD_PERM" && line[offset + word.length] !== ":";
      if (symbols.has(word) || CONSTANT.test(word) || isSwizzleMode) return word;
      return isLoud || REGISTER.test(word) ? word.toLowerCase() : word;
    });
  };
  return text
    .split("\n")
    .map((line) => (/[A-Z]/.test(line) ? foldLine(line) : line))
    .join("\n");
}
