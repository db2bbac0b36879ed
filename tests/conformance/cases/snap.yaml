- name: an end goes to a vertex in range before a nearer edge, and else to the edge
  inputs: &town
    paths: |
      name   | geom
      vertex | LINESTRING Z (9.5 0.1 7, 9.5 5 8)
      edge   | LINESTRING Z (5 5 1, 4 0.5 2, 3 0.5 3)
      limit  | LINESTRING Z (15 1 0, 15 5 0)
      far    | LINESTRING Z (17 1.01 0, 17 5 0)
      lost   | NULL
    roads: "geom\nLINESTRING (0 0, 10 0, 20 0)"
  steps:
    - {type: snap, source: roads, tolerance: 1}
  log: [3 snapped]
  expect:
    out: |
      name   | geom
      vertex | LINESTRING Z (10 0 7, 9.5 5 8)
      edge   | LINESTRING Z (5 5 1, 4 0.5 2, 3 0 3)
      limit  | LINESTRING Z (15 0 0, 15 5 0)
      far    | LINESTRING Z (17 1.01 0, 17 5 0)
      lost   | NULL

- name: points are ends, polygons have none, and a tie goes to the first row of the source
  inputs: &things
    things: &rows |
      geom
      POINT (5 0)
      POLYGON ((4 0.5, 8 5, 4 5, 4 0.5))
      LINESTRING EMPTY
    pegs: "geom\nNULL\nPOINT (6 0)\nPOINT (4 0)"
  steps:
    - {type: snap, source: pegs, tolerance: 1, what: ends}
  expect: {out: "geom\nPOINT (6 0)\nPOLYGON ((4 0.5, 8 5, 4 5, 4 0.5))\nLINESTRING EMPTY"}

- name: with vertices, polygons move too
  inputs: *things
  steps:
    - {type: snap, source: pegs, tolerance: 1, what: vertices}
  expect: {out: "geom\nPOINT (6 0)\nPOLYGON ((4 0, 8 5, 4 5, 4 0))\nLINESTRING EMPTY"}

- name: an empty source moves nothing
  inputs: {things: *rows, pegs: geom}
  steps:
    - {type: snap, source: pegs, tolerance: 1}
  expect: {out: *rows}

- name: without a source, a row snaps to the earlier rows where they have come to lie
  inputs:
    paths: |
      geom
      LINESTRING (-9 0, 0 0)
      LINESTRING (0.9 0, 0.9 9)
      LINESTRING (0.7 -0.2, 9 -9)
      LINESTRING (1.8 0, 9 0)
  steps:
    - {type: snap, tolerance: 1}
  expect:
    out: |
      geom
      LINESTRING (-9 0, 0 0)
      LINESTRING (0 0, 0.9 9)
      LINESTRING (0 0, 9 -9)
      LINESTRING (1.8 0, 9 0)

- name: vertices that meet become one, and a shape that would collapse stays as it is
  inputs:
    things: |
      geom
      LINESTRING (0.1 0, 0.2 0, 5 5)
      LINESTRING (0.1 0, 0.2 0)
      POLYGON ((0.1 0, 0.2 0, 5 5, 0.1 0))
    pegs: "geom\nPOINT (0 0)"
  steps:
    - {type: snap, source: pegs, tolerance: 1, what: vertices}
  expect:
    out: |
      geom
      vertices=2 length=7.0711
      LINESTRING (0.1 0, 0.2 0)
      POLYGON ((0.1 0, 0.2 0, 5 5, 0.1 0))

- name: a polygon that comes to cross itself is repaired
  inputs:
    things: "geom\nPOLYGON ((0 0, 10 0, 10 4, 5 0.5, 0 4, 0 0))"
    pegs: "geom\nPOINT (5 -0.4)"
  steps:
    - {type: snap, source: pegs, tolerance: 1, what: vertices}
  mapping: [{to: valid, expr: ST_IsValid(geom)}]
  expect: {out: "valid:bool | geom\ntrue | parts=3"}

- name: a tolerance in degrees is refused
  crs: EPSG:4326
  inputs: {things: "geom\nPOINT (1 1)"}
  steps:
    - {type: snap, tolerance: 1}
  error: ["EPSG:4326"]
