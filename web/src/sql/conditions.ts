// The conditions that the builder can show, to and from SQL.
import type { Column } from "../api/types.ts";
import { isNumberType, isNumeral, quoteName, quoteText } from "./quote.ts";

export const TESTS = {
  "=": "is",
  "IS DISTINCT FROM": "is not",
  "<>": "is set and not",
  ">": ">",
  ">=": "≥",
  "<": "<",
  "<=": "≤",
  IN: "is one of",
  "NOT IN": "is none of",
  contains: "contains",
  starts_with: "starts with",
  "IS NULL": "is empty",
  "IS NOT NULL": "is not empty",
};
export type Test = keyof typeof TESTS;

export interface Clause {
  column: string;
  test: Test;
  values: string[];
  /** The SQL that it was read from, which is kept until the clause is changed. */
  sql?: string;
}

export interface Condition {
  joiner: "AND" | "OR";
  clauses: Clause[];
}

const NAME = String.raw`[\p{L}_][\p{L}\d_]*|"(?:[^"]|"")+"`;
const VALUE = String.raw`'(?:[^']|'')*'|-?[\d.]+(?:e[-+]?\d+)?|true\b|false\b|\$\w+`;
const CLAUSE = new RegExp(
  String.raw`\s*(?<sql>(?<call>contains|starts_with)\((?<subject>${NAME})(?:::VARCHAR)?,\s*(?<part>${VALUE})\)` +
    String.raw`|(?:TRY_CAST\((?<cast>${NAME}) AS DOUBLE\)|(?<name>${NAME}))\s*` +
    String.raw`(?:(?<empty>\bIS\s+(?:NOT\s+)?NULL\b)` +
    String.raw`|(?<among>\b(?:NOT\s+)?IN)\s*\((?<list>\s*(?:${VALUE})(?:\s*,\s*(?:${VALUE}))*\s*)\)` +
    String.raw`|(?<sign><>|!=|<=|>=|[=<>]|\bIS\s+DISTINCT\s+FROM)\s*(?<value>${VALUE})))` +
    String.raw`\s*(?:(?<joiner>AND|OR)\b(?=\s*\S)|$)`,
  "giuy",
);

function unquote(text: string): string {
  const mark = text.charAt(0);
  return mark === "'" || mark === '"' ? text.slice(1, -1).replaceAll(mark + mark, mark) : text;
}

/** Undefined for SQL that says more than the builder can. */
export function parseCondition(sql: string): Condition | undefined {
  const found = [...sql.matchAll(CLAUSE)];
  const joiners = new Set(found.map(({ groups }) => groups?.joiner?.toUpperCase()).filter(Boolean));
  const read = found.reduce((length, match) => length + match[0].length, 0);
  if (sql.slice(read).trim() || joiners.size > 1) return undefined;
  const clauses = found.map(({ groups: parts = {} }): Clause => {
    const words = (parts.empty ?? parts.among ?? parts.sign)?.toUpperCase().replace(/\s+/g, " ");
    const values = (parts.list ?? parts.value ?? parts.part ?? "").match(new RegExp(VALUE, "giu"));
    return {
      column: unquote(parts.subject ?? parts.cast ?? parts.name ?? ""),
      test: (parts.call?.toLowerCase() ?? (words === "!=" ? "<>" : words)) as Test,
      values: (values ?? []).map(unquote),
      sql: parts.sql,
    };
  });
  return { joiner: joiners.has("OR") ? "OR" : "AND", clauses };
}

export const takesValue = (test: Test) => !test.endsWith("NULL");
export const takesList = (test: Test) => test.endsWith("IN");

export function clauseSql({ column, test, values, sql }: Clause, columns: Column[]): string {
  const type = columns.find(({ name }) => name.toLowerCase() === column.toLowerCase())?.type;
  const name = quoteName(column);
  const [first = ""] = values;
  const isBare = (value: string) =>
    /^\$\w+$/.test(value) ||
    (isNumberType(type) && isNumeral(value)) ||
    (type === "BOOLEAN" && /^(true|false)$/i.test(value));
  const literal = (value: string) => (isBare(value) ? value : quoteText(value));
  if (sql || !column) return sql ?? "";
  if (!takesValue(test)) return `${name} ${test}`;
  if (values.length === 0) return "";
  if (takesList(test)) return `${name} ${test} (${values.map(literal).join(", ")})`;
  if (test === "contains" || test === "starts_with")
    return `${test}(${name}${type === "VARCHAR" ? "" : "::VARCHAR"}, ${quoteText(first)})`;
  // As text, '9' would be more than '10'.
  if (type === "VARCHAR" && /^[<>]=?$/.test(test) && isNumeral(first))
    return `TRY_CAST(${name} AS DOUBLE) ${test} ${first}`;
  return `${name} ${test} ${literal(first)}`;
}

/** Clauses that are not complete are left out. */
export function conditionSql({ joiner, clauses }: Condition, columns: Column[]): string {
  return clauses
    .map((clause) => clauseSql(clause, columns))
    .filter(Boolean)
    .join(` ${joiner} `);
}
