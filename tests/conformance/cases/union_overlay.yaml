- name: each polygon gives its overlaps and its remainder, and the source's remainders follow
  inputs: &layers
    plots: |
      name    | geom
      wide    | POLYGON ((0 0, 10 0, 10 4, 0 4, 0 0))
      covered | POLYGON ((6 5, 8 5, 8 6, 6 6, 6 5))
      touches | POLYGON ((12 0, 14 0, 14 2, 12 2, 12 0))
      lost    | NULL
    zones: |
      name  | geom
      east  | POLYGON ((6 0, 12 0, 12 6, 6 6, 6 0))
      inner | POLYGON ((0 0, 2 0, 2 4, 0 4, 0 0))
      far   | POLYGON ((20 0, 21 0, 21 1, 20 0))
      void  | POLYGON EMPTY
  steps:
    - {type: union_overlay, source: zones, fields: {name: name}}
  expect:
    out: |
      name    | name_1 | geom
      wide    | east   | POLYGON ((6 0, 10 0, 10 4, 6 4, 6 0))
      wide    | inner  | POLYGON ((0 0, 2 0, 2 4, 0 4, 0 0))
      wide    | NULL   | POLYGON ((2 0, 6 0, 6 4, 2 4, 2 0))
      covered | east   | POLYGON ((6 5, 8 5, 8 6, 6 6, 6 5))
      touches | NULL   | POLYGON ((12 0, 14 0, 14 2, 12 2, 12 0))
      lost    | NULL   | NULL
      NULL    | east   | POLYGON ((6 4, 10 4, 10 0, 12 0, 12 6, 8 6, 8 5, 6 5, 6 4))
      NULL    | far    | POLYGON ((20 0, 21 0, 21 1, 20 0))

- name: keep base leaves out the source's remainders
  inputs: *layers
  steps:
    - {type: union_overlay, source: zones, fields: {zone: name}, keep: base}
    - {type: aggregate, by: name, aggregates: [{to: m2, expr: sum(ST_Area(geom))}]}
  expect: {out: "name | m2:real\nwide | 40\ncovered | 2\ntouches | 4\nlost | NULL"}

- name: source polygons that overlap each other each give their piece
  inputs:
    plots: "geom\nPOLYGON ((0 0, 4 0, 4 1, 0 1, 0 0))"
    zones: |
      n:int | geom
      1     | POLYGON ((0 0, 2 0, 2 1, 0 1, 0 0))
      2     | POLYGON ((0 0, 2 0, 2 1, 0 1, 0 0))
  steps:
    - {type: union_overlay, source: zones, fields: {n: n}}
  expect: {out: "n:int | geom\n1 | area=2\n2 | area=2\nNULL | area=2"}

- name: without base rows the whole source is left over
  inputs: *layers
  steps:
    - {type: filter, where: "false"}
    - {type: union_overlay, source: zones}
  expect: {out: "name | geom\nNULL | area=36\nNULL | area=8\nNULL | area=0.5"}

- name: without source rows the base passes
  inputs: {plots: "geom\nPOLYGON ((0 0, 1 0, 1 1, 0 0))", zones: "name | geom"}
  steps:
    - {type: union_overlay, source: zones, fields: {zone: name}}
  expect: {out: "zone | geom\nNULL | area=0.5"}
