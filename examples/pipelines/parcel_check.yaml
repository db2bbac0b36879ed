# Two of the town's parcels break a rule, so this run fails with status 3 and writes nothing, as a
# nightly job should. Run it with `--set allowed=10` to get the faulty parcels, the overlaps and
# the gaps as layers to look at.
name: parcel_check
description: Quality control of parcels that fails the run
params:
  allowed: {default: 0, help: How many parcels may break a rule}
sources:
  - {id: parcels, uri: data/tutorial/parcels.geojson, make_valid: false}
steps:
  - {type: check_coverage, overlaps: overlaps, gaps: gaps, max_gap_width: 5}
  - type: validate
    rules:
      - {not_null: owner}
      - {unique: [parcel_id]}
      - {geometry: valid}
      - {name: under 200 m2, where: ST_Area(geom) >= 200}
    rejects: faulty
    max_faults: ${allowed}
output: output/parcel_check.gpkg
