package e2e

import "testing"

func init() {
	allow(map[string]string{
		"POST /fences/import/preview": "admin approver",
		"POST /plans/import/preview":  "admin pilot",
	})
}

func TestAPreviewForetellsAnImportAndWritesNothing(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.imports("?kind=no_fly", zoneFile(10, 20, 30), 3, 0, 0, 0)
	w.command("/fences/z2/retire", nil)

	const preview = "/fences/import/preview?kind=no_fly"
	w.post(preview, zoneFile(10, 0)).refusedFor("zone 2 (z1).radiusM")
	var outcomes list
	for _, zone := range field[list](t, w.command(preview, zoneFile(10, 25, 35, 40)), "zones") {
		outcomes = append(outcomes, zone.(object)["outcome"])
	}
	same(t, "outcomes", outcomes, list{"unchanged", "updated", "retired", "created"})
	w.imports("?kind=no_fly", zoneFile(10, 25, 35, 40), 1, 1, 1, 1)

	mission := w.command("/plans/import/preview?radiusM=45", []byte("QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 400 1\n1 0 3 16 0 0 0 0 47.001 8 50 1\n"))
	same(t, "ground", mission["ground"], object{"m": 400, "ref": "amsl"})
	same(t, "radius", field[list](t, mission, "volumes")[0].(object)["radiusM"], 45)
}
