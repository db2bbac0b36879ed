# Compare two versions of the parcels by their key.
output: out/detect_changes.gpkg
sources:
- {id: parcels, uri: parcels.gpkg}
- {id: old, uri: old_parcels.gpkg}
steps:
- {type: detect_changes, source: old, by: [parcel_id], tolerance: 0.01, changed_field: what}
- {type: attributes, drop: [fid]}
layer: result
