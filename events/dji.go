package events

func init() { register(DJIAppSet{}, DJIAppRemoved{}) }

// DJIApp is the Cloud API application that a tenant has registered with DJI.
type DJIApp struct {
	AppID     string `json:"appId"`
	NTPServer string `json:"ntpServer,omitempty"`
}

// DJIAppSet replaces a tenant's application. A new key and licence are the record's secret, encrypted.
type DJIAppSet struct{ DJIApp }

// DJIAppRemoved leaves the tenant's docks and controllers without a licence.
type DJIAppRemoved struct{ Grounds }
