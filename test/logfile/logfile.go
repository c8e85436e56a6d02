// Package logfile writes flight logs as autopilots, receivers and cameras do, for tests and benchmarks.
package logfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

// Fix is one moment of a flight, whose log began at Start.
type Fix struct {
	Time, Start    time.Time
	Lat, Lng, AMSL float64
	Speed, Course  float64
}

func (f Fix) uptime() uint64 { return uint64((f.Time.Sub(f.Start) + time.Minute).Microseconds()) }

// Pack appends values of fixed size, and texts, little-endian.
func Pack(file []byte, values ...any) []byte {
	for _, value := range values {
		if text, isText := value.(string); isText {
			file = append(file, text...)
		} else if packed, err := binary.Append(file, binary.LittleEndian, value); err != nil {
			panic(err)
		} else {
			file = packed
		}
	}
	return file
}

// ULogMessage appends a message of a ULog.
func ULogMessage(file []byte, kind byte, values ...any) []byte {
	body := Pack(nil, values...)
	return Pack(file, uint16(len(body)), kind, body)
}

// ULogHead subscribes to the receiver's topic under the number 0.
func ULogHead() []byte {
	file := ULogMessage(Pack(nil, "ULog\x01\x12\x35\x01", uint64(0)), 'B', [40]byte{})
	file = ULogMessage(file, 'F', "vehicle_gps_position:uint64_t timestamp;double latitude_deg;double longitude_deg;double altitude_msl_m;"+
		"uint64_t time_utc_usec;float vel_m_s;float cog_rad;uint8_t fix_type;uint8_t[7] _padding0;")
	return ULogMessage(file, 'A', byte(0), uint16(0), "vehicle_gps_position")
}

// ULog appends the fix to a log that starts with ULogHead.
func (f Fix) ULog(file []byte) []byte {
	return ULogMessage(file, 'D', uint16(0), f.uptime(), f.Lat, f.Lng, f.AMSL, f.Time.UnixMicro(), float32(f.Speed), float32(f.Course*math.Pi/180), byte(3))
}

// DataFlashFormat appends the definition of a type of message, whose fields take size bytes.
func DataFlashFormat(file []byte, kind, size byte, name, letters, fields string) []byte {
	padded := func(text string, size int) []byte { return append([]byte(text), make([]byte, size-len(text))...) }
	return DataFlashMessage(file, 0x80, kind, size+3, padded(name, 4), padded(letters, 16), padded(fields, 64))
}

// DataFlashMessage appends a message of a DataFlash log.
func DataFlashMessage(file []byte, kind byte, values ...any) []byte {
	return Pack(Pack(file, "\xa3\x95", kind), values...)
}

// DataFlashHead defines GPS as type 1, in the layout of ArduPilot 4.
func DataFlashHead() []byte {
	file := DataFlashFormat(nil, 0x80, 86, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns")
	return DataFlashFormat(file, 1, 48, "GPS", "QBBIHBcLLeffffB", "TimeUS,I,Status,GMS,GWk,NSats,HDop,Lat,Lng,Alt,Spd,GCrs,VZ,Yaw,U")
}

// DataFlash appends a fix since 2017 to a log that starts with DataFlashHead.
func (f Fix) DataFlash(file []byte) []byte {
	const week = 7 * 24 * time.Hour
	gps := f.Time.Sub(time.Date(1980, 1, 6, 0, 0, 0, 0, time.UTC)) + 18*time.Second
	return DataFlashMessage(file, 1, f.uptime(), byte(0), byte(3), uint32((gps % week).Milliseconds()), uint16(gps/week), byte(12), int16(80),
		int32(math.Round(f.Lat*1e7)), int32(math.Round(f.Lng*1e7)), int32(math.Round(f.AMSL*100)), float32(f.Speed), float32(f.Course), [2]float32{}, byte(1))
}

// Sentence gives an NMEA sentence its start, its checksum and its line end.
func Sentence(body string) string {
	var sum byte
	for i := range len(body) {
		sum ^= body[i]
	}
	return fmt.Sprintf("$%s*%02X\r\n", body, sum)
}

// NMEA appends the fix as the sentences RMC and GGA.
func (f Fix) NMEA(file []byte) []byte {
	coordinate := func(value float64, hemispheres string) string {
		whole, fraction := math.Modf(math.Abs(value))
		if value < 0 {
			hemispheres = hemispheres[1:]
		}
		return fmt.Sprintf("%.7f,%c", whole*100+fraction*60, hemispheres[0])
	}
	clock, place := f.Time.UTC().Format("150405.000"), coordinate(f.Lat, "NS")+","+coordinate(f.Lng, "EW")
	return Pack(file, Sentence(fmt.Sprintf("GNRMC,%s,A,%s,%.3f,%.2f,%s,,,A", clock, place, f.Speed*3600/1852, f.Course, f.Time.UTC().Format("020106"))),
		Sentence(fmt.Sprintf("GNGGA,%s,%s,1,12,0.8,%.2f,M,47.0,M,,", clock, place, f.AMSL)))
}

// SRT appends the fix as a subtitle of a DJI video, in UTC.
func (f Fix) SRT(file []byte) []byte {
	shown := time.Time{}.Add(f.Time.Sub(f.Start))
	return fmt.Appendf(file, "1\n%s --> %s\n<font size=\"28\">FrameCnt: 1, DiffTime: 33ms\n%s\n"+
		"[iso: 100] [shutter: 1/500.0] [fnum: 2.8] [ev: 0] [focal_len: 24.00] [latitude: %.7f] [longitude: %.7f] [rel_alt: %.3f abs_alt: %.3f] </font>\n\n",
		shown.Format("15:04:05,000"), shown.Add(33*time.Millisecond).Format("15:04:05,000"), f.Time.UTC().Format("2006-01-02 15:04:05.000"), f.Lat, f.Lng, f.AMSL/10, f.AMSL)
}
