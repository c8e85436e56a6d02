package esdbstandin

import (
	"errors"
	"io"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const maxAppendBytes = 1 << 20

func (n *node) Append(call streams.Streams_AppendServer) error {
	n.server.calls.Update(func(c *Calls) { c.Appends++ })
	first, err := call.Recv()
	if err != nil {
		return err
	}
	batch, err := receiveBatch(call)
	if err != nil {
		return err
	}
	options := first.GetOptions()
	last, ok := n.server.store.append(string(options.GetStreamIdentifier().GetStreamName()), expectationOf(options), batch)
	if n.server.aborts.Add(-1) >= 0 {
		return status.Error(codes.Aborted, "the write timed out")
	}
	if !ok {
		return call.SendAndClose(conflict(last)) // in band: the status is OK
	}
	return call.SendAndClose(success(last))
}

func receiveBatch(call streams.Streams_AppendServer) ([]*proposal, error) {
	var batch []*proposal
	for size := 0; size <= maxAppendBytes; size += sizeOf(batch[len(batch)-1]) {
		message, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return batch, nil
		} else if err != nil {
			return nil, err
		}
		batch = append(batch, message.GetProposedMessage())
	}
	return nil, status.Error(codes.InvalidArgument, "the append is too large")
}

func sizeOf(p *proposal) int {
	return len(p.GetData()) + len(p.GetCustomMetadata()) + 2*len(p.GetMetadata()["type"])
}

func expectationOf(options *streams.AppendReq_Options) int64 {
	switch {
	case options.GetNoStream() != nil:
		return noStream
	case options.GetAny() != nil:
		return anyRevision
	case options.GetStreamExists() != nil:
		return streamExists
	default:
		return int64(min(options.GetRevision(), 1<<62))
	}
}

func success(last *event) *streams.AppendResp {
	result := &streams.AppendResp_Success{
		CurrentRevisionOption: &streams.AppendResp_Success_NoStream{NoStream: &shared.Empty{}},
		PositionOption:        &streams.AppendResp_Success_NoPosition{NoPosition: &shared.Empty{}},
	}
	if last != nil {
		result.CurrentRevisionOption = &streams.AppendResp_Success_CurrentRevision{CurrentRevision: last.GetStreamRevision()}
		result.PositionOption = &streams.AppendResp_Success_Position{
			Position: &streams.AppendResp_Position{CommitPosition: last.GetCommitPosition(), PreparePosition: last.GetPreparePosition()},
		}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_Success_{Success: result}}
}

func conflict(last *event) *streams.AppendResp {
	result := &streams.AppendResp_WrongExpectedVersion{
		CurrentRevisionOption: &streams.AppendResp_WrongExpectedVersion_CurrentNoStream{CurrentNoStream: &shared.Empty{}},
	}
	if last != nil {
		result.CurrentRevisionOption = &streams.AppendResp_WrongExpectedVersion_CurrentRevision{CurrentRevision: last.GetStreamRevision()}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: result}}
}
