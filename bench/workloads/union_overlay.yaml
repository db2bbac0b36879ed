# Cut two polygon coverages with each other, and keep every piece.
output: out/union_overlay.gpkg
sources:
- {id: plots, uri: plots.gpkg}
- {id: soils, uri: soils.gpkg}
steps:
- {type: union_overlay, source: soils, fields: {soil_id: soil_id, rate: rate}}
- {type: attributes, drop: [fid]}
layer: result
