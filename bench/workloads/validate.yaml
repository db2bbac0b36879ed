# Check the parcels' values, keys and shapes, and list each one's faults.
output: out/validate.gpkg
sources:
- {id: parcels, uri: parcels.gpkg, make_valid: false}
steps:
- type: validate
  rules:
  - {name: no owner, not_null: owner}
  - {name: repeated id, unique: [parcel_id]}
  - {name: invalid, geometry: valid}
  - {name: too dear, where: price / ST_Area(geom) < 100}
- {type: attributes, drop: [fid]}
layer: result
