package point

// Flags is what the server noted about a point.
type Flags uint16

// The flags. The bits are stored, so a new flag takes the next free one, and joins knownFlags.
const (
	Late     Flags = 1 << 0 // received over a minute after its time
	InAir    Flags = 1 << 1 // it shows that the device flies
	OnGround Flags = 1 << 2 // it shows that the device does not
	Jump     Flags = 1 << 3 // too far from the fix before it
	Future   Flags = 1 << 4 // stated a time too far ahead, and is kept at its receipt time
	Rollover Flags = 1 << 5 // moved by 1,024 GPS weeks
	Imported Flags = 1 << 6 // from a flight log, so it notifies nobody
	Copied   Flags = 1 << 7 // repeats another sender's point, so only the rules see it
	// DerivedAGL means that the height above ground is the server's, by the terrain.
	DerivedAGL Flags = 1 << 8
	// Crewed marks the point of an aircraft that is not the tenant's, and has people on board.
	Crewed Flags = 1 << 9
	// Retracted is set only on what an auditor is shown. It is never stored.
	Retracted Flags = 1 << 15

	knownFlags = Late | InAir | OnGround | Jump | Future | Rollover | Imported | Copied | DerivedAGL | Crewed
)

// flagNames has the flags that JSON lists.
var flagNames = [...]struct {
	flag Flags
	name string
}{{Late, "late"}, {Jump, "jump"}, {Future, "future"}, {Rollover, "rollover"}, {Imported, "imported"}, {Crewed, "crewed"}, {Retracted, "retracted"}}

// Names lists the flags as JSON does.
func (f Flags) Names() (names []string) {
	for _, known := range flagNames {
		if f&known.flag != 0 {
			names = append(names, known.name)
		}
	}
	return names
}
