# Ends that just miss a street are snapped onto it, and streets are cut where they meet on the same
# level, so the footbridge makes no junction. Each edge gets its two nodes and its travel time. A
# `part` other than 1 would be a piece that cannot be reached from the rest.
name: road_network
description: A routable road network
sources:
  - {id: streets, uri: data/tutorial/streets.geojson}
  - {id: limits, uri: data/tutorial/speed_limits.geojson}
steps:
  - {type: snap, tolerance: 1}
  - {type: split_lines, by: [level], tolerance: 0.1}
  - {type: line_overlay, source: limits, fields: {kmh: kmh}, tolerance: 0.5}
  - {type: build_network, from_field: source, to_field: target, component_field: part, nodes: nodes}
  - type: attributes
    columns:
      - {to: kmh, expr: "coalesce(kmh, if(kind = 'path', 5, 40))"}
      - {to: seconds, expr: "round(ST_Length(geom) / kmh * 3.6, 1)"}
output: output/road_network.gpkg
layer: edges
