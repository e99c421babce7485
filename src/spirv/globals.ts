import { InputKind } from "../ir/inputs.js";
import type { HostMemory } from "../ir/target.js";
import { Binding, LaunchWord, ReportWord } from "./bindings.js";
import { BuiltIn, Capability, Decoration, SpvOp, StorageClass } from "./constants.js";
import type { Functions } from "./functions.js";
import { Declared, Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

/** The module's variables: what the host binds, the built-ins, and the guest's local memory. */
export class Globals {
  readonly launch: Id;
  readonly table: Id;
  private readonly report: Id;
  private workgroupVariable: Id = 0;
  private privateVariable: Id = 0;

  constructor(
    private readonly m: Module,
    private readonly functions: Functions,
    private readonly memory: HostMemory,
  ) {
    const row = m.type(Kind.U32x4);
    const launchRows = m.newType(SpvOp.TypeArray, row, m.constant((LaunchWord.UserData + memory.userDataWords) / 4));
    const reportWords = m.newType(SpvOp.TypeArray, m.type(Kind.U32), m.constant(ReportWord.Count));
    this.launch = this.bind(Binding.Launch, StorageClass.Uniform, launchRows, 16);
    this.table = this.bind(
      Binding.AddressTable,
      StorageClass.StorageBuffer,
      m.newType(SpvOp.TypeRuntimeArray, this.tableRowType()),
      16,
    );
    this.report = this.bind(Binding.Report, StorageClass.StorageBuffer, reportWords, 4);
    m.decorate(this.table, Decoration.NonWritable);
  }

  input(kind: InputKind, index: number): Id {
    const { m } = this;
    switch (kind) {
      case InputKind.UserData:
        return this.launchWord(LaunchWord.UserData + index);
      case InputKind.CodeAddress:
        return this.launchWord(LaunchWord.CodeAddress + index);
      case InputKind.ZeroPage:
        return this.launchWord(LaunchWord.ZeroPage + index);
      case InputKind.Sink:
        return this.launchWord(LaunchWord.Sink + index);
      case InputKind.WorkgroupBuffer:
        return this.launchWord(LaunchWord.WorkgroupBuffer + index);
      case InputKind.WorkgroupId: {
        const first = this.launchWord(LaunchWord.FirstWorkgroup + index);
        return m.op(SpvOp.IAdd, m.type(Kind.U32), first, this.builtInAxis(BuiltIn.WorkgroupId, index));
      }
      case InputKind.HostWorkgroupId:
        return this.builtInAxis(BuiltIn.WorkgroupId, index);
      case InputKind.HostWorkgroupCount:
        return this.builtInAxis(BuiltIn.NumWorkgroups, index);
      case InputKind.HostLocalId:
        return this.builtInAxis(BuiltIn.LocalInvocationId, index);
      case InputKind.HostLocalIndex:
        return this.builtIn(BuiltIn.LocalInvocationIndex, Kind.U32);
      case InputKind.SubgroupId:
      case InputKind.SubgroupInvocation:
        m.require(Capability.GroupNonUniform);
        return this.builtIn(
          kind === InputKind.SubgroupId ? BuiltIn.SubgroupId : BuiltIn.SubgroupLocalInvocationId,
          Kind.U32,
        );
      default:
        throw new Error(`input ${kind} belongs to the guest's lanes, which should have been mapped`);
    }
  }

  launchWord(word: LaunchWord): Id {
    const { m } = this;
    const index = m.constant(word >> 2);
    const row = this.functions.onceInBlock(this.launch, index, () => {
      const pointer = this.element(StorageClass.Uniform, Kind.U32x4, this.launch, m.constant(0), index);
      return m.op(SpvOp.Load, m.type(Kind.U32x4), pointer);
    });
    return m.op(SpvOp.CompositeExtract, m.type(Kind.U32), row, word & 3);
  }

  /** A row is read as two halves, since a CPU's driver spends its compile time on each component of a load. */
  loadTableRow(row: Id): Id {
    const { m } = this;
    const pointer = m.op(
      SpvOp.AccessChain,
      m.pointerTo(StorageClass.StorageBuffer, this.tableRowType()),
      this.table,
      m.constant(0),
      row,
    );
    return m.op(SpvOp.Bitcast, m.type(Kind.U32x4), m.op(SpvOp.Load, this.tableRowType(), pointer));
  }

  private tableRowType(): Id {
    return this.m.sharedType(SpvOp.TypeVector, this.m.type(Kind.U64), 2);
  }

  reportWord(word: ReportWord): Id {
    return this.element(StorageClass.StorageBuffer, Kind.U32, this.report, this.m.constant(0), this.m.constant(word));
  }

  workgroupArray(): Id {
    this.workgroupVariable ||= this.wordArray(StorageClass.Workgroup, this.memory.workgroupWords);
    return this.workgroupVariable;
  }

  privateArray(): Id {
    this.privateVariable ||= this.wordArray(StorageClass.Private, this.memory.privateWords);
    return this.privateVariable;
  }

  wordArray(storage: StorageClass, words: number): Id {
    const { m } = this;
    return m.variable(storage, m.sharedType(SpvOp.TypeArray, m.type(Kind.U32), m.constant(words)));
  }

  element(storage: StorageClass, kind: Kind, variable: Id, first: Id, second?: Id, third?: Id): Id {
    const { m } = this;
    return m.op(SpvOp.AccessChain, m.pointerTo(storage, m.type(kind)), variable, first, second, third);
  }

  private bind(binding: Binding, storage: StorageClass, array: Id, stride: number): Id {
    const { m } = this;
    const block = m.newType(SpvOp.TypeStruct, array);
    const variable = m.variable(storage, block);
    m.decorate(array, Decoration.ArrayStride, stride);
    m.decorate(block, Decoration.Block);
    m.decorateMember(block, 0, Decoration.Offset, 0);
    m.decorate(variable, Decoration.DescriptorSet, m.descriptorSet);
    m.decorate(variable, Decoration.Binding, binding);
    return variable;
  }

  private builtIn(builtIn: BuiltIn, kind: Kind): Id {
    const { m } = this;
    const variable = m.once(Declared.BuiltInInput, builtIn, () => {
      const id = m.variable(StorageClass.Input, m.type(kind));
      m.decorate(id, Decoration.BuiltIn, builtIn);
      if (m.stage === "pixel") m.decorate(id, Decoration.Flat);
      return id;
    });
    return m.op(SpvOp.Load, m.type(kind), variable);
  }

  private builtInAxis(builtIn: BuiltIn, axis: number): Id {
    return this.m.op(SpvOp.CompositeExtract, this.m.type(Kind.U32), this.builtIn(builtIn, Kind.U32x3), axis);
  }
}
