import { Cursor } from './cursor.js';
import { type AttributeValue, FORM_IMPLICIT_CONST, readAttribute, type UnitFormat } from './dwarf-forms.js';
import { ElfError } from './error.js';
import type { ElfFile, Section } from './file.js';

/** The DW_TAG_* values in use. */
export const Tag = { parameter: 0x05, module: 0x1e, subprogram: 0x2e, variable: 0x34 } as const;

/** The DW_AT_* values in use. */
export const Attribute = {
  name: 0x03,
  lowPc: 0x11,
  highPc: 0x12,
  language: 0x13,
  producer: 0x25,
  callingConvention: 0x36,
  declaration: 0x3c,
  mainSubprogram: 0x6a,
  linkageName: 0x6e,
  stringOffsetsBase: 0x72,
  addressesBase: 0x73,
  allCalls: 0x7a,
  mipsLinkageName: 0x2007,
} as const;

/** A unit's header and root entry must fit in this, so that units can be listed without reading them. */
const MAX_ROOT_BYTES = 2 ** 14;
const MAX_ABBREVIATION_TABLE_BYTES = 2 ** 16;
const MAX_ATTRIBUTES = 64;
const DW_UT_COMPILE = 1;
const DW_UT_PARTIAL = 3;

export interface DebugEntry {
  tag: number;
  /** 0 for a unit's root, 1 for its children, and so on. */
  depth: number;
  attributes: Map<number, AttributeValue>;
}

interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  fields: { attribute: number; form: number; constant: number }[];
}

interface UnitLayout extends UnitFormat {
  /** Where its header, and then its entries, lie in .debug_info. */
  offset: number;
  start: number;
  end: number;
  abbreviationsOffset: number;
}

/** Lists the compilation units of DWARF versions 2 to 5. Type units and split (.dwo) units are left out. */
export function* readCompilationUnits(
  elf: ElfFile,
  isWanted: (offset: number) => boolean = () => true,
): Generator<CompilationUnit> {
  const info = elf.section('.debug_info');
  if (!info) return;
  for (let offset = 0; offset < elf.contentSize(info); ) {
    const header = new Cursor(elf.read(info, offset, 32));
    const { length, offsetBytes } = header.initialLength();
    const end = offset + header.offset + length;
    const version = header.u16();
    if (version < 2 || version > 5) throw new ElfError(`its debug information has version ${version}`);

    // Version 5 added the unit's type and moved the address size, always 8 here, to the front.
    const type = version === 5 ? header.u8() : DW_UT_COMPILE;
    if (version === 5) header.skip(1);
    const abbreviationsOffset = header.unsigned(offsetBytes);
    if (version < 5) header.skip(1);

    const start = offset + header.offset;
    if (start < end && isWanted(offset) && (type === DW_UT_COMPILE || type === DW_UT_PARTIAL)) {
      yield new CompilationUnit(elf, info, { version, offsetBytes, offset, start, end, abbreviationsOffset });
    }
    offset = end;
  }
}

/** The debug information of one source file. */
export class CompilationUnit {
  /** Holds the unit's name, language and producer. */
  readonly root: DebugEntry;
  private readonly abbreviations = new Map<number, Abbreviation>();
  private readonly unreadAbbreviations: Cursor;

  constructor(
    private readonly elf: ElfFile,
    private readonly info: Section,
    private readonly layout: UnitLayout,
  ) {
    const table = this.required('.debug_abbrev');
    this.unreadAbbreviations = new Cursor(
      elf.read(table, layout.abbreviationsOffset, MAX_ABBREVIATION_TABLE_BYTES),
    );
    const [root] = this.walk(Math.min(layout.end - layout.start, MAX_ROOT_BYTES));
    if (!root) throw new ElfError('a unit of its debug information is empty');
    this.root = root;
  }

  get offset(): number {
    return this.layout.offset;
  }

  get version(): number {
    return this.layout.version;
  }

  /** The value of an address attribute, in a unit that keeps its addresses in .debug_addr. */
  indexedAddress(entry: DebugEntry, attribute: number): number | undefined {
    const index = entry.attributes.get(attribute);
    const base = this.root.attributes.get(Attribute.addressesBase);
    if (typeof index !== 'number' || typeof base !== 'number') return undefined;
    return new Cursor(this.elf.read(this.required('.debug_addr'), base + index * 8, 8)).u64();
  }

  /** Every entry, parents before their children. */
  entries(): Generator<DebugEntry> {
    return this.walk(this.layout.end - this.layout.start);
  }

  /** The value of a string attribute, wherever it is kept. */
  string(entry: DebugEntry, attribute: number): string | undefined {
    const value = entry.attributes.get(attribute);
    if (typeof value === 'string') return value;
    if (typeof value !== 'object') return undefined;
    if ('section' in value) return this.elf.string(this.required(value.section), value.offset);

    const base = this.root.attributes.get(Attribute.stringOffsetsBase);
    if (typeof base !== 'number') return undefined;
    const width = this.layout.offsetBytes;
    const slot = this.elf.read(this.required('.debug_str_offsets'), base + value.index * width, width);
    return this.elf.string(this.required('.debug_str'), new Cursor(slot).unsigned(width));
  }

  private *walk(length: number): Generator<DebugEntry> {
    const cursor = new Cursor(this.elf.read(this.info, this.layout.start, length));
    for (let depth = 0; cursor.remaining > 0; ) {
      const code = cursor.uleb();
      if (code === 0) {
        if (--depth <= 0) return;
        continue;
      }
      const { tag, hasChildren, fields } = this.abbreviation(code);
      const attributes = new Map<number, AttributeValue>();
      for (const { attribute, form, constant } of fields) {
        attributes.set(
          attribute,
          form === FORM_IMPLICIT_CONST ? constant : readAttribute(cursor, form, this.layout),
        );
      }
      yield { tag, depth, attributes };
      if (hasChildren) depth++;
    }
  }

  /** Parses the table only as far as `code`: most units are dropped after their root. */
  private abbreviation(code: number): Abbreviation {
    const table = this.unreadAbbreviations;
    for (;;) {
      const known = this.abbreviations.get(code);
      if (known) return known;
      const nextCode = table.uleb();
      if (nextCode === 0) throw new ElfError('its debug information uses an undefined abbreviation');
      const next: Abbreviation = { tag: table.uleb(), hasChildren: table.u8() !== 0, fields: [] };
      for (;;) {
        const [attribute, form] = [table.uleb(), table.uleb()];
        if (attribute === 0 && form === 0) break;
        if (next.fields.length === MAX_ATTRIBUTES)
          throw new ElfError(`a debug entry has over ${MAX_ATTRIBUTES} attributes`);
        next.fields.push({ attribute, form, constant: form === FORM_IMPLICIT_CONST ? table.sleb() : 0 });
      }
      this.abbreviations.set(nextCode, next);
    }
  }

  private required(name: string): Section {
    const section = this.elf.section(name);
    if (!section) throw new ElfError(`its debug information lacks ${name}`);
    return section;
  }
}
