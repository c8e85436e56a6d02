package main

import (
	"context"
	"os"

	"github.com/skyledger/skyledger/test/stack"
)

func init() { doors["mqtt"], doors["dji"] = (*bench).openBroker, (*bench).openBroker }

func (b *bench) openBroker(ctx context.Context) (door, error) {
	dir, err := os.MkdirTemp(b.scratch, "mosquitto-")
	if err != nil {
		return door{}, err
	}
	broker, err := stack.StartMosquitto(ctx, b.Tools, dir, "")
	if err != nil {
		return door{}, err
	}
	return door{[]string{"SKYLEDGER_MQTT=mqtt://" + broker.Addr}, broker.Addr, broker.Stop}, nil
}
