# Which pond is each duck on, and how far is it to the nearest bread?
output: output/town.gpkg
sources:
  - {id: ducks, uri: data/tutorial/ducks.geojson}
  - {id: ponds, uri: data/tutorial/ponds.geojson}
  - {id: stalls, uri: data/tutorial/bread_stalls.csv, x_field: lon, y_field: lat, crs: EPSG:4326}
steps:
  - {type: spatial_join, source: ponds, fields: {pond: name}, rejects: on_land}
  - {type: nearest_neighbor, source: stalls, fields: {stall: name}, distance_field: metres}
