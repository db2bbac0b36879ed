- name: the rows are input, and keep their order
  inputs: &town
    ducks: |
      name | pond:int | geom
      Cy   | 2        | POINT (3 3)
      Ada  | 1        | POINT (1 1)
      Bo   | NULL     | NULL
    ponds: |
      id:int | title
      1      | west
      2      | east
  steps:
    - {type: sql, query: "SELECT *, pond * 2 AS twice FROM input WHERE name <> 'Ada';"}
  expect:
    out: |
      name | pond:int | twice:int | geom
      Cy   | 2        | 4         | POINT (3 3)
      Bo   | NULL     | NULL      | NULL

- name: sources and snapshots go by their ids
  inputs: *town
  steps:
    - {type: snapshot, id: everyone}
    - {type: filter, where: pond IS NOT NULL}
    - type: sql
      query: |
        WITH total AS (SELECT count(*) AS flock FROM everyone)
        SELECT name, title, flock FROM input JOIN ponds ON id = pond, total
        ORDER BY name -- a comment may end it
  expect:
    out: |
      name | title | flock:int
      Ada  | west  | 3
      Cy   | east  | 3

- name: the only column of shapes is the geometry, for later steps too
  inputs: *town
  steps:
    - {type: sql, query: "SELECT count(*) AS ducks, ST_Union_Agg(geom) AS flock FROM input"}
    - {type: centroid}
  expect: {out: "ducks:int | geom\n3 | POINT (2 2)"}

- name: the input can be read twice, and a repeated name gets a suffix
  inputs: *town
  steps:
    - {type: sql, query: "SELECT a.name, b.name FROM input a JOIN input b ON a.pond < b.pond"}
  expect: {out: "name | name_1\nAda | Cy"}

- name: the input may be empty
  inputs: *town
  steps:
    - {type: filter, where: "false"}
    - {type: sql, query: FROM input}
  expect: {out: "name | pond:int | geom"}

- name: the input need not be read, and earlier rejects are still written
  inputs: *town
  steps:
    - {type: filter, where: pond > 0, rejects: lost}
    - {type: sql, query: SELECT title FROM ponds}
  expect:
    out: "title\nwest\neast"
    lost: "name | pond:int | geom\nBo | NULL | NULL"

- name: a reader's row numbers stay out of the output unless the query names them
  files: {ducks.csv: "name\nAda\n"}
  sources: [{id: ducks, uri: ducks.csv}]
  steps:
    - {type: sql, query: SELECT * FROM input}
  expect: {out: "name\nAda"}

- name: only a SELECT is run
  inputs: *town
  steps:
    - {type: sql, query: "CREATE TABLE t AS SELECT 1"}
  error: [SELECT]

- name: only one SELECT is run
  inputs: *town
  steps:
    - {type: sql, query: "SELECT 1; SELECT 2"}
  error: [one]

- name: a missing column is named
  inputs: *town
  steps:
    - {type: sql, query: SELECT nme FROM input}
  error: ["did you mean 'name'"]

- name: a missing table is named
  inputs: *town
  steps:
    - {type: sql, query: SELECT * FROM pnds}
  error: ["'pnds'", "did you mean 'ponds'"]

- name: a join of the rows with themselves, under a LIMIT
  inputs: *town
  steps:
    - type: sql
      query: SELECT a.name, b.name AS other FROM input a JOIN input b ON a.pond < b.pond LIMIT 5
  expect:
    out: |
      name | other
      Ada  | Cy

- name: a recursive query reads the rows in every round
  inputs: *town
  steps:
    - type: sql
      query: |
        WITH RECURSIVE walk(at_pond) AS (
          SELECT 1 UNION ALL SELECT at_pond + 1 FROM walk JOIN input ON pond = at_pond)
        FROM walk
  expect:
    out: |
      at_pond:int
      1
      2
      3

- name: an aggregate over a partition, in an expression
  inputs:
    ducks: |
      pond | crumbs:int
      b    | 1
      a    | 2
      b    | 3
  steps:
    - {type: attributes, columns: [{to: share, expr: 100 * crumbs / sum(crumbs) OVER (PARTITION BY pond)}]}
    - {type: filter, where: count(*) OVER (PARTITION BY pond) > 1}
  expect:
    out: |
      pond | crumbs:int | share:real
      b    | 1          | 25
      b    | 3          | 75
