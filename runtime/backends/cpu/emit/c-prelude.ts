// The start of every C file: types, and the few vector operations that vector extensions cannot say.
// x86 instructions are inline assembly, since parsing immintrin.h takes longer than compiling most kernels.

import { memoryKinds, type Target, times } from '../loop/index.ts';

/** Integers are unsigned, so that arithmetic wraps; signed operations cast to the `s` types. */
function types(lanes: number): string {
  const memoryTypes = Object.entries(memoryKinds).flatMap(([kind, { bytes, type }]) => {
    const cType = kind[0] === 'f' ? kind : `${kind[0] === 'u' ? 'u' : ''}int${bytes * 8}_t`;
    const vector = `typedef ${cType} vmem_${kind} __attribute__((vector_size(${bytes * lanes}), aligned(1), may_alias));`;
    const scalar = `typedef ${cType} mem_${kind} __attribute__((aligned(1), may_alias));`;
    return type === 'f32' || type === 'i32' ? [scalar, vector] : [scalar];
  });
  return `#include <stdint.h>
#define INLINE static inline __attribute__((always_inline, unused))
#define LANES ${lanes}
typedef float f32;
typedef double f64;
typedef uint32_t i32, flag;
typedef uint64_t i64;
typedef uintptr_t iptr;
typedef int32_t si32;
typedef int64_t si64;
typedef intptr_t siptr;
typedef f32 vf32 __attribute__((vector_size(4 * LANES)));
typedef i32 vi32 __attribute__((vector_size(4 * LANES)));
typedef si32 svi32 __attribute__((vector_size(4 * LANES)));
${memoryTypes.join('\n')}
/* v != v finds NaN, which GCC overlooks for vectors. */
#pragma GCC diagnostic ignored "-Wtautological-compare"
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vi32){__VA_ARGS__})
#endif
#define BITCAST(from, to, x) (((union { from in; to out; }){.in = (x)}).out)
#define LANE_NUMBERS ((vi32){${times(lanes, (lane) => lane).join(', ')}})
#if defined(__x86_64__) || defined(__i386__)
#define PAUSE() __asm__ volatile("pause")
#elif defined(__aarch64__)
#define PAUSE() __asm__ volatile("yield")
#else
#define PAUSE() ((void)0)
#endif`;
}

function scalarHelpers(): string[] {
  const bounds = ['f32', 'f64', 'i32', 'i64', 'iptr'].flatMap((type) => {
    const signed = type[0] === 'f' ? type : `s${type}`;
    return [
      `INLINE ${type} atLeast_${type}(${signed} x, ${signed} bound) { return x < bound ? bound : x; }`,
      `INLINE ${type} atMost_${type}(${signed} x, ${signed} bound) { return x > bound ? bound : x; }`,
    ];
  });
  const saturations = [32, 64].flatMap((bits) => [
    `INLINE i${bits} convert_i${bits}(f64 x) { return x != x ? 0 : x >= 0x1p${bits - 1} ? INT${bits}_MAX : x <= -0x1p${bits - 1} ? INT${bits}_MIN : (si${bits})x; }`,
    `INLINE i${bits} convertUnsigned_i${bits}(f64 x) { return x >= 0x1p${bits} ? UINT${bits}_MAX : x > 0 ? (i${bits})x : 0; }`,
  ]);
  return [
    ...bounds,
    ...saturations,
    'INLINE iptr convert_iptr(f64 x) { return sizeof(iptr) == 8 ? convert_i64(x) : convert_i32(x); }',
    'INLINE iptr convertUnsigned_iptr(f64 x) { return sizeof(iptr) == 8 ? convertUnsigned_i64(x) : convertUnsigned_i32(x); }',
    'INLINE i32 compareExchange(i32 *at, i32 expected, i32 wanted) { __atomic_compare_exchange_n(at, &expected, wanted, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); return expected; }',
  ];
}

/** The bodies of vector helpers, by signature. */
type Helpers = Record<string, string>;

const signatures = {
  fma: 'vf32 fma_vf32(vf32 a, vf32 b, vf32 c)',
  atLeast: 'vf32 atLeast_vf32(vf32 a, vf32 b)',
  atMost: 'vf32 atMost_vf32(vf32 a, vf32 b)',
  atLeastInteger: 'vi32 atLeast_vi32(vi32 a, vi32 b)',
  atMostInteger: 'vi32 atMost_vi32(vi32 a, vi32 b)',
  sqrt: 'vf32 sqrt_vf32(vf32 a)',
  nearest: 'vf32 nearest_vf32(vf32 a)',
  floor: 'vf32 floor_vf32(vf32 a)',
  ceil: 'vf32 ceil_vf32(vf32 a)',
  trunc: 'vf32 trunc_vf32(vf32 a)',
  convert: 'vi32 convert_vi32(vf32 a)',
  convertUnsigned: 'vi32 convertUnsigned_vi32(vf32 a)',
  dotOfPairs: 'vi32 dotOfPairs_vi32(vi32 sum, vi32 a, vi32 b)',
  dot: 'vi32 dot_vi32(vi32 sum, vi32 a, vi32 b)',
  packSigned: 'vi32 packSigned_vi32(vi32 a, vi32 b, vi32 c, vi32 d)',
  packUnsigned: 'vi32 packUnsigned_vi32(vi32 a, vi32 b, vi32 c, vi32 d)',
  anyLane: 'flag anyLane_flag(vi32 a)',
  loadPartial: 'vi32 loadPartial(iptr at, iptr count)',
  storePartial: 'void storePartial(iptr at, vi32 a, iptr count)',
} as const;

type Overrides = Partial<Record<keyof typeof signatures, string>>;

function eachLane(type: string, scalarFunction: string): string {
  return `${type} r = {0}; for (int i = 0; i < LANES; i++) r[i] = ${scalarFunction}(a[i]); return r;`;
}

function packEachLane(kind: string, low: number, high: number): string {
  const clamped = `atMost_vi32(atLeast_vi32(all[i], (vi32){0} + ${low}), (vi32){0} + ${high})`;
  return `vi32 all[4] = {a, b, c, d}, r; for (int i = 0; i < 4; i++) ((vmem_${kind} *)&r)[i] = __builtin_convertvector(${clamped}, vmem_${kind}); return r;`;
}

const portable: Required<Overrides> = {
  fma: 'vf32 product = a * b; return product + c;',
  atLeast: 'return select_vf32((vi32)(a < b), b, a);',
  atMost: 'return select_vf32((vi32)(a > b), b, a);',
  atLeastInteger: 'return select_vi32((vi32)((svi32)a < (svi32)b), b, a);',
  atMostInteger: 'return select_vi32((vi32)((svi32)a > (svi32)b), b, a);',
  sqrt: eachLane('vf32', '__builtin_sqrtf'),
  nearest: eachLane('vf32', '__builtin_rintf'),
  floor: eachLane('vf32', '__builtin_floorf'),
  ceil: eachLane('vf32', '__builtin_ceilf'),
  trunc: eachLane('vf32', '__builtin_truncf'),
  convert: eachLane('vi32', 'convert_i32'),
  convertUnsigned: eachLane('vi32', 'convertUnsigned_i32'),
  dot: 'return dotOfPairs_vi32(sum, a, b);',
  dotOfPairs:
    'return sum + (vi32)((svi32)(a << 16) >> 16) * (vi32)((svi32)(b << 16) >> 16) + (vi32)((svi32)a >> 16) * (vi32)((svi32)b >> 16);',
  packSigned: packEachLane('i8', -128, 127),
  packUnsigned: packEachLane('u8', 0, 255),
  anyLane: 'i32 any = 0; for (int i = 0; i < LANES; i++) any |= a[i]; return any != 0;',
  loadPartial:
    'vi32 r = {0}; if (count >= LANES) return *(vmem_u32 *)at; for (iptr i = 0; i < count; i++) r[i] = ((mem_u32 *)at)[i]; return r;',
  storePartial:
    'if (count >= LANES) *(vmem_u32 *)at = a; else for (iptr i = 0; i < count; i++) ((mem_u32 *)at)[i] = a[i];',
};

function x86(target: Target): Overrides {
  const wide = target.lanes === 16;
  const register = wide ? 'v' : 'x';
  const instruction = (type: string, text: string, ...inputs: string[]): string =>
    `${type} r; __asm__("${text}" : "=${register}"(r) : ${inputs.map((input) => `"${register}"(${input})`).join(', ')});`;
  const unary = (text: string): string => `${instruction('vf32', `${text} %1, %0`, 'a')} return r;`;
  // These instructions give their last source, which AT&T syntax writes first, when either is NaN.
  const binary = (type: string, name: string): string =>
    `${instruction(type, `${name} %1, %2, %0`, 'a', 'b')} return r;`;
  const accumulate = (name: string): string =>
    `__asm__("${name} %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); return sum;`;
  // The packing instructions work within blocks of 128 bits, so the words have to be put in order afterwards.
  const blocks = target.lanes / 4;
  const pack = (name: string): string => {
    const step = (to: string, text: string, low: string, high: string): string =>
      `__asm__("${text} %2, %1, %0" : "=${register}"(${to}) : "${register}"(${low}), "${register}"(${high}));`;
    const order = times(target.lanes, (word) => (word % blocks) * 4 + Math.floor(word / blocks));
    return `vi32 x, y, r; ${step('x', 'vpackssdw', 'a', 'b')} ${step('y', 'vpackssdw', 'c', 'd')} ${step('r', name, 'x', 'y')} return SHUFFLE(r, r, ${order.join(', ')});`;
  };
  const round = (mode: number): string => unary(`${wide ? 'vrndscaleps' : 'vroundps'} $${8 + mode},`);
  const fused = wide ? '__builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)' : '__builtin_ia32_vfmaddps256(a, b, c)';
  const mask = wide ? '"Yk"((uint16_t)((1u << count) - 1))' : '"x"((svi32)LANE_NUMBERS < (si32)count)';
  const maskedLoad = wide ? 'vmovups %1, %0%{%2%}%{z%}' : 'vmaskmovps %1, %2, %0';
  const maskedStore = wide ? 'vmovups %1, %0%{%2%}' : 'vmaskmovps %1, %2, %0';
  return {
    fma: `\n#ifdef __clang__\n#pragma STDC FP_CONTRACT ON\n  return a * b + c;\n#else\n  return ${fused};\n#endif\n`,
    atLeast: binary('vf32', 'vmaxps'),
    atMost: binary('vf32', 'vminps'),
    atLeastInteger: binary('vi32', 'vpmaxsd'),
    atMostInteger: binary('vi32', 'vpminsd'),
    sqrt: unary('vsqrtps'),
    nearest: round(0),
    floor: round(1),
    ceil: round(2),
    trunc: round(3),
    // The instruction gives the least integer for NaN and for anything out of range.
    convert: `${instruction('vi32', 'vcvttps2dq %1, %0', 'a')} return (r ^ (vi32)(a >= 0x1p31f)) & (vi32)(a == a);`,
    ...(target.dotProduct === 'u8s8'
      ? { dot: accumulate('vpdpbusd'), dotOfPairs: accumulate('vpdpwssd') }
      : { dotOfPairs: `${instruction('vi32', 'vpmaddwd %1, %2, %0', 'a', 'b')} return sum + r;` }),
    packSigned: pack('vpacksswb'),
    packUnsigned: pack('vpackuswb'),
    anyLane: wide
      ? 'uint16_t bits; __asm__("vptestmd %1, %1, %0" : "=k"(bits) : "v"(a)); return bits != 0;'
      : 'i32 bits; __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(a)); return bits != 0;',
    loadPartial: `vi32 r; __asm__("${maskedLoad}" : "=${register}"(r) : "m"(*(const vmem_u32 *)at), ${mask}); return r;`,
    storePartial: `__asm__("${maskedStore}" : "+m"(*(vmem_u32 *)at) : "${register}"(a), ${mask});`,
  };
}

function neon(target: Target): Overrides {
  const instruction = (type: string, name: string, ...inputs: string[]): string => {
    const registers = times(inputs.length + 1, (position) => `%${position}.4s`).join(', ');
    return `${type} r; __asm__("${name} ${registers}" : "=w"(r) : ${inputs.map((input) => `"w"(${input})`).join(', ')}); return r;`;
  };
  const shorts = (low: string, high: string): string =>
    `vqmovn_high_s32(vqmovn_s32((int32x4_t)${low}), (int32x4_t)${high})`;
  return {
    packSigned: `return (vi32)vqmovn_high_s16(vqmovn_s16(${shorts('a', 'b')}), ${shorts('c', 'd')});`,
    packUnsigned: `return (vi32)vqmovun_high_s16(vqmovun_s16(${shorts('a', 'b')}), ${shorts('c', 'd')});`,
    fma: 'return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);',
    atLeast: instruction('vf32', 'fmax', 'a', 'b'),
    atMost: instruction('vf32', 'fmin', 'a', 'b'),
    atLeastInteger: instruction('vi32', 'smax', 'a', 'b'),
    atMostInteger: instruction('vi32', 'smin', 'a', 'b'),
    sqrt: instruction('vf32', 'fsqrt', 'a'),
    nearest: instruction('vf32', 'frintn', 'a'),
    floor: instruction('vf32', 'frintm', 'a'),
    ceil: instruction('vf32', 'frintp', 'a'),
    trunc: instruction('vf32', 'frintz', 'a'),
    convert: instruction('vi32', 'fcvtzs', 'a'),
    convertUnsigned: instruction('vi32', 'fcvtzu', 'a'),
    ...(target.dotProduct === 's8s8' && {
      dot: '__asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b)); return sum;',
    }),
    dotOfPairs:
      'int16x8_t x = (int16x8_t)a, y = (int16x8_t)b; return sum + (vi32)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));',
    anyLane: 'return vmaxvq_u32((uint32x4_t)a) != 0;',
  };
}

export function cPrelude(target: Target): string {
  const isNeon = target.name.startsWith('neon');
  const bodies: Helpers = { ...portable, ...(isNeon ? neon(target) : target.lanes > 4 ? x86(target) : {}) };
  const everyLane = times(target.lanes, () => 'x').join(', ');
  return [
    ...(isNeon ? ['#include <arm_neon.h>'] : []),
    types(target.lanes),
    ...scalarHelpers(),
    `INLINE vf32 splat_vf32(f32 x) { return (vf32){${everyLane}}; }`,
    `INLINE vi32 splat_vi32(i32 x) { return (vi32){${everyLane}}; }`,
    'INLINE vf32 withLane_vf32(vf32 a, f32 x, int lane) { a[lane] = x; return a; }',
    'INLINE vi32 withLane_vi32(vi32 a, i32 x, int lane) { a[lane] = x; return a; }',
    'INLINE vi32 select_vi32(vi32 mask, vi32 a, vi32 b) { return (mask & a) | (~mask & b); }',
    'INLINE vf32 select_vf32(vi32 mask, vf32 a, vf32 b) { return (vf32)select_vi32(mask, (vi32)a, (vi32)b); }',
    'INLINE vf32 abs_vf32(vf32 a) { return (vf32)((vi32)a & 0x7fffffffu); }',
    ...Object.entries(signatures).map(([name, signature]) => `INLINE ${signature} { ${bodies[name]} }`),
    ...repeatingLoads(target),
    ...['i8', 'u8', 'i16', 'u16'].flatMap((kind) => narrowAccessors(target, kind)),
  ].join('\n');
}

/** One for each count that `loadRepeated` can have. */
function repeatingLoads({ lanes }: Target): string[] {
  const pairs = times(lanes / 2, () => 'x').join(', ');
  const broadcast = (name: string): string =>
    `vf32 r; __asm__("${name} %1, %0" : "=${lanes === 16 ? 'v' : 'x'}"(r) : "m"(*(const vmem_f32 *)at)); return r;`;
  const bodies = {
    2: `i64 x = *(const mem_u64 *)at; return (vf32)(i64 __attribute__((vector_size(4 * LANES)))){${pairs}};`,
    4: broadcast(lanes === 16 ? 'vbroadcastf32x4' : 'vbroadcastf128'),
    8: broadcast('vbroadcastf32x8'),
  };
  return Object.entries(bodies)
    .filter(([count]) => Number(count) < lanes)
    .map(([count, body]) => `INLINE vf32 loadRepeated${count}(iptr at) { ${body} }`);
}

/** Widening loads and narrowing stores of the first `count` lanes. */
function narrowAccessors(target: Target, kind: string): string[] {
  const bytes = `count * sizeof(mem_${kind})`;
  const size = kind.endsWith('8') ? 'b' : 'w';
  const widen = `vpmov${kind[0] === 'u' ? 'z' : 's'}x${size}d`;
  const whole = `*(vmem_${kind} *)at`;
  const mask = '"Yk"((uint16_t)((1u << count) - 1))';
  const isWide = target.lanes === 16;
  // GCC widens vectors in many small steps, so x86 gets the one instruction by hand.
  const load =
    target.lanes > 4
      ? `vi32 r; __asm__("${widen} %1, %0" : "=${isWide ? 'v' : 'x'}"(r) : "m"(${whole})); return r;`
      : `return (vi32)__builtin_convertvector(${whole}, svi32);`;
  const loadPartial = isWide
    ? `vi32 r; __asm__("${widen} %1, %0%{%2%}%{z%}" : "=v"(r) : "m"(${whole}), ${mask}); return r;`
    : `vmem_${kind} x = {0}; __builtin_memcpy(&x, (void *)at, ${bytes}); return load_${kind}((iptr)&x);`;
  const store = isWide
    ? `__asm__("vpmovd${size} %1, %0" : "=m"(${whole}) : "v"(a));`
    : `${whole} = __builtin_convertvector(a, vmem_${kind});`;
  const storePartial = isWide
    ? `__asm__("vpmovd${size} %1, %0%{%2%}" : "+m"(${whole}) : "v"(a), ${mask});`
    : `vmem_${kind} x = __builtin_convertvector(a, vmem_${kind}); __builtin_memcpy((void *)at, &x, ${bytes});`;
  return [
    `INLINE vi32 load_${kind}(iptr at) { ${load} }`,
    `INLINE vi32 loadPartial_${kind}(iptr at, iptr count) { ${loadPartial} }`,
    `INLINE void store_${kind}(iptr at, vi32 a) { ${store} }`,
    `INLINE void storePartial_${kind}(iptr at, vi32 a, iptr count) { ${storePartial} }`,
  ];
}
