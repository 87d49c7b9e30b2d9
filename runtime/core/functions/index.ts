// Everything that expressions in defs/ can call. The generator reads the signatures from the files named here.
// Where a name is in several files, the one whose parameters fit most closely is used.
export * from './access.ts';
export * from './activations.ts';
export * from './bags.ts';
export * from './boxes.ts';
export * from './constants.ts';
export * as dim from './dim.ts';
export * from './fixed-point.ts';
export * from './fused-rows.ts';
export * from './gradients.ts';
export * from './grids.ts';
export * from './interpolation.ts';
export * from './joins.ts';
export * from './lists.ts';
export * from './padding.ts';
export * from './quantized.ts';
export * from './random.ts';
export * from './resampling.ts';
export * from './resizing.ts';
export * as scalar from './scalar.ts';
export * from './search.ts';
export * from './shapes.ts';
export * from './signals.ts';
export * from './split-tables.ts';
export * from './windows.ts';
