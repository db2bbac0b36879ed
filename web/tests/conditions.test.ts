import assert from "node:assert/strict";
import { test } from "node:test";
import {
  type Clause,
  conditionSql,
  parseCondition,
  TESTS,
  type Test,
  takesList,
  takesValue,
} from "../src/sql/conditions.ts";

const COLUMNS = [
  { name: "n", type: "INTEGER" },
  { name: "order", type: "VARCHAR" },
  { name: 'an "odd" AND one', type: "VARCHAR" },
];

test("what the builder writes, it reads back", () => {
  for (const { name: column } of COLUMNS)
    for (const test of Object.keys(TESTS) as Test[])
      for (const value of ["12", "-1.5", "it's OR (not)", "$least"]) {
        const values = takesList(test) ? [value, "b, c"] : takesValue(test) ? [value] : [];
        const clauses: Clause[] = [
          { column, test, values },
          { column: "n", test: "=", values: ["1"] },
        ];
        const sql = conditionSql({ joiner: "OR", clauses }, COLUMNS);
        const read = parseCondition(sql);
        assert.deepEqual(
          [read?.joiner, read?.clauses.map(({ sql: _, ...rest }) => rest)],
          ["OR", clauses],
          sql,
        );
      }
});

test("numbers in a text column are compared as numbers", () => {
  const clauses: Clause[] = [{ column: "order", test: ">", values: ["9"] }];
  assert.equal(
    conditionSql({ joiner: "AND", clauses }, COLUMNS),
    'TRY_CAST("order" AS DOUBLE) > 9',
  );
});

test("other SQL is left alone", () => {
  for (const sql of [
    "a = b",
    "a > 1 AND b > 1 OR c > 1",
    "(a = 1)",
    "a = 1 AND",
    "a + 1 = 2",
    "NOT a = 1",
  ])
    assert.equal(parseCondition(sql), undefined, sql);
});
