- name: nodes and connected parts are numbered by first appearance
  inputs:
    roads: |
      name   | geom
      first  | LINESTRING (0 0, 5 1, 10 0)
      island | LINESTRING (5 -5, 5 5)
      beyond | LINESTRING (30 0, 20 0)
      bridge | LINESTRING (10 0, 20 0)
      loop   | LINESTRING (10 0, 11 1, 9 1, 10 0)
      nearly | LINESTRING (30.001 0, 40 0)
  steps:
    - {type: build_network, from_field: a, to_field: b, component_field: part, nodes: nodes}
  expect:
    out: |
      name   | a:int | b:int | part:int | geom
      first  | 1     | 2     | 1        | vertices=3
      island | 3     | 4     | 2        | *
      beyond | 5     | 6     | 1        | *
      bridge | 2     | 6     | 1        | *
      loop   | 2     | 2     | 1        | *
      nearly | 7     | 8     | 3        | *
    nodes: |
      node:int | degree:int | geom
      1        | 1          | POINT (0 0)
      2        | 4          | POINT (10 0)
      3        | 1          | POINT (5 -5)
      4        | 1          | POINT (5 5)
      5        | 1          | POINT (30 0)
      6        | 2          | POINT (20 0)
      7        | 1          | POINT (30.001 0)
      8        | 1          | POINT (40 0)

- name: rows without a line get NULLs, a multiline has two ends, and both are warned of
  inputs: &odd
    roads: |
      a     | geom
      lost  | NULL
      void  | LINESTRING EMPTY
      point | POINT (0 0)
      apart | MULTILINESTRING ((0 0, 1 0), (2 0, 3 0))
      one   | MULTILINESTRING ((3 0, 0 0))
  steps:
    - {type: build_network, from_field: a, to_field: b}
  log: [3 rows got no nodes, 1 line had parts, explode]
  expect:
    out: |
      a     | a_1:int | b:int | geom
      lost  | NULL    | NULL  | NULL
      void  | NULL    | NULL  | *
      point | NULL    | NULL  | *
      apart | 1       | 2     | *
      one   | 2       | 1     | *

- name: heights do not keep ends apart, and a node has that of its first end
  inputs:
    roads: &high |
      geom
      LINESTRING Z (0 0 1, 1 0 2)
      LINESTRING Z (1 0 9, 0 0 9)
  steps:
    - {type: build_network, nodes: nodes}
  expect:
    out: *high
    nodes: "node:int | degree:int | geom\n1 | 2 | POINT Z (0 0 1)\n2 | 2 | POINT Z (1 0 2)"

- name: no rows have no nodes
  inputs: {roads: geom}
  steps:
    - {type: build_network, component_field: part, nodes: nodes}
  expect: {out: "part:int | geom", nodes: "node:int | degree:int | geom"}

- name: the result needs somewhere to go
  inputs: *odd
  steps:
    - {type: build_network}
  error: [from_field]
