// DuckDB's reserved words, which a column's name must be quoted against.
const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by
  case cast check collate collation column concurrently constraint create cross default deferrable
  desc describe distinct do else end except false fetch for foreign freeze from full glob group
  having ilike in initially inner intersect into is isnull join lambda lateral leading left like
  limit natural not notnull null offset on only or order outer overlaps pivot pivot_longer
  pivot_wider placing positional primary qualify references returning right select semi show similar
  some summarize symmetric table tablesample then to trailing true union unique unpack unpivot using
  variadic verbose when where window with`.split(/\s+/),
);

export function quoteName(name: string): string {
  const plain = /^[\p{L}_][\p{L}\d_]*$/u.test(name) && !RESERVED.has(name.toLowerCase());
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}

export const quoteText = (text: string) => `'${text.replaceAll("'", "''")}'`;

export const isNumeral = (text: string) => /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text);

export const isNumberType = (type = "") =>
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL\(.*\))$/.test(type);

export const isOrderedType = (type: string) =>
  isNumberType(type) || /^(VARCHAR|DATE|TIME[A-Z _]*|INTERVAL)$/.test(type);
