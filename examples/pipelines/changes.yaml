# Parcels are paired by their number. One layer maps what was added, changed or deleted, and says
# what differs; the other counts the parcels of each kind. Edges that moved by less than the
# tolerance, as they may in an export, are no change.
name: changes
description: This month's register against last month's
sources:
  - {id: parcels, uri: data/tutorial/parcels.geojson}
  - {id: before, uri: data/tutorial/parcels_last_month.geojson}
steps:
  - {type: detect_changes, source: before, by: [parcel_id], tolerance: 0.05, changed_field: what}
  - {type: snapshot, id: counts}
  - {type: aggregate, branch: counts, by: [change], aggregates: [{to: parcels, how: count}]}
output: output/changes.gpkg
layers:
  - {layer: changes, filter: change <> 'unchanged'}
  - {layer: counts, branch: counts}
