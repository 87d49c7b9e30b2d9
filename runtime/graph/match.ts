// Matches the patterns of rewrite rules against a graph, trying every way in which they could fit.
import {
  Constant,
  type ElementType,
  isFloatKind,
  type Node,
  type OpPattern,
  type Pattern,
  sameMember,
  Tensor,
  Value,
  VerifyError,
} from '../core/index.ts';

export type Captures = Readonly<Record<string, unknown>>;

/** Is given each way in which a pattern fits, and returns true to stop the search. */
type Found = (captures: Captures) => boolean;

/** Exporters round irrational constants in more than one way. This is about four units in float32's last place. */
const ROUNDING = 5e-7;

/** The number in every element of a constant. */
export function uniformNumber(subject: unknown): number | undefined {
  if (!(subject instanceof Constant) || typeof subject.type.element !== 'string') return undefined;
  const { data, element } = subject.tensor;
  for (let position = 1; position < data.length; position++) if (!Object.is(data[position], data[0])) return undefined;
  const [first] = data.length === 0 ? [] : new Tensor(element, data.subarray(0, 1)).toArray();
  const isExact = typeof first === 'number' || Number.isSafeInteger(Number(first));
  return isExact ? Number(first) : undefined;
}

/** A number that float32 holds exactly must be met exactly, sign of zero included. Integers have one zero. */
function isNumber(found: number | undefined, wanted: number, kind = 'float32'): boolean {
  if (found === undefined) return false;
  if (!isFloatKind(kind)) return found === wanted;
  if (Object.is(found, wanted)) return true;
  if (Object.is(Math.fround(wanted), wanted) || kind === 'float64') return false;
  const rounded = Number(new Tensor(kind as ElementType, [wanted]).toArray()[0]);
  return found === rounded || Math.abs(found - wanted) <= ROUNDING * Math.abs(wanted);
}

function isEqual(subject: unknown, wanted: unknown): boolean {
  if (typeof wanted !== 'number') return sameMember(subject, wanted);
  if (subject instanceof Value) return isNumber(uniformNumber(subject), wanted, subject.type.kind);
  return typeof subject === 'number' && isNumber(subject, wanted);
}

function isSame(left: unknown, right: unknown): boolean {
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, position) => isSame(item, right[position]));
  }
  return left instanceof Value ? left === right : sameMember(left, right);
}

function bind(name: string, subject: unknown, captures: Captures, found: Found): boolean {
  if (!Object.hasOwn(captures, name)) return found({ ...captures, [name]: subject });
  return isSame(captures[name], subject) && found(captures);
}

function matchAll(
  patterns: readonly Pattern[],
  subjects: readonly unknown[],
  captures: Captures,
  found: Found,
): boolean {
  const from = (position: number, soFar: Captures): boolean =>
    position === patterns.length
      ? found(soFar)
      : match(patterns[position], subjects[position], soFar, (next) => from(position + 1, next));
  return patterns.length === subjects.length && from(0, captures);
}

/** Whether `node` is what it would be if it were made without the fields that a pattern does not mention. */
function hasUsualRest(node: Node, mentioned: OpPattern['fields']): boolean {
  const isUnmentioned = ({ name }: { name: string }): boolean => !Object.hasOwn(mentioned, name);
  if (node.operandEntries('in').some(([field]) => isUnmentioned(field))) return false;
  const members = node.memberValues();
  const rest = node.info.members.filter(
    (field) => field.optional && isUnmentioned(field) && members[field.name] !== undefined,
  );
  if (rest.length === 0) return true;
  try {
    const usual = node.clone(Object.fromEntries(rest.map(({ name }) => [name, undefined]))).memberValues();
    return rest.every(({ name }) => sameMember(members[name], usual[name]));
  } catch (error) {
    if (error instanceof VerifyError) return false;
    throw error;
  }
}

/** The field of `node` that a pattern's field meets, when a commutative node's inputs are or are not swapped. */
function fieldOf(node: Node, name: string, isSwapped: boolean): unknown {
  const { operands } = node.info;
  const place = isSwapped ? operands.findIndex((operand) => operand.name === name) : -1;
  return Reflect.get(node, place === 0 || place === 1 ? operands[1 - place].name : name);
}

/** Whether the ops and numbers are the pattern's. Nearly all matches fail this test, which binds nothing. */
function resembles(pattern: Pattern, subject: unknown): boolean {
  if (pattern.is === 'op') return subject instanceof Value && nodeResembles(pattern, subject.producer);
  if (pattern.is === 'named') return pattern.alternatives.some((alternative) => resembles(alternative, subject));
  if (pattern.is === 'equal') return isEqual(subject, pattern.value);
  return (pattern.is !== 'constant' && pattern.is !== 'number') || subject instanceof Constant;
}

function fieldsResemble(fields: OpPattern['fields'], node: Node, isSwapped: boolean): boolean {
  for (const name in fields) if (!resembles(fields[name], fieldOf(node, name, isSwapped))) return false;
  return true;
}

function nodeResembles({ nodeClass, fields }: OpPattern, node: Node | undefined): boolean {
  if (node?.info !== nodeClass.info) return false;
  return fieldsResemble(fields, node, false) || (node.hasTrait('commutative') && fieldsResemble(fields, node, true));
}

export function matchNode(pattern: OpPattern, node: Node | undefined, captures: Captures, found: Found): boolean {
  if (node === undefined || !nodeResembles(pattern, node)) return false;
  const { fields } = pattern;
  const withRest: Found = (next) => hasUsualRest(node, fields) && found(next);
  const matchAs = (isSwapped: boolean): boolean => {
    const subjects = Object.keys(fields).map((name) => fieldOf(node, name, isSwapped));
    return matchAll(Object.values(fields), subjects, captures, withRest);
  };
  return matchAs(false) || (node.hasTrait('commutative') && matchAs(true));
}

function match(pattern: Pattern, subject: unknown, captures: Captures, found: Found): boolean {
  switch (pattern.is) {
    case 'anything':
      return found(captures);
    case 'capture':
      return bind(pattern.name, subject, captures, found);
    case 'equal':
      return isEqual(subject, pattern.value) && found(captures);
    case 'constant':
      return subject instanceof Constant && bind(pattern.name, subject, captures, found);
    case 'number': {
      const number = uniformNumber(subject);
      return number !== undefined && bind(pattern.name, number, captures, found);
    }
    case 'list':
      return Array.isArray(subject) && matchAll(pattern.items, subject, captures, found);
    case 'op':
      return subject instanceof Value && matchNode(pattern, subject.producer, captures, found);
    case 'named': {
      if (Object.hasOwn(captures, pattern.name)) return captures[pattern.name] === subject && found(captures);
      const named = { ...captures, [pattern.name]: subject };
      return pattern.alternatives.some((alternative) => match(alternative, subject, named, found));
    }
  }
}
