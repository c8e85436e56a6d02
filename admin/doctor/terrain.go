package doctor

import "context"

func (d *doctor) checkTerrain(context.Context) Finding {
	folder, err := d.OpenTerrain()
	if err != nil {
		return failed(err, "Mend or remove that file. docs/heights.md lists what is read.")
	} else if folder == nil {
		return skipped("no --terrain, so the ground is taken to be level with each take-off point")
	}
	return passed("%d elevation files", folder.Files())
}
