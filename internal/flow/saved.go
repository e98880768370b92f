package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/flow/symbol"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A verdictFormat turns one kind of verdict into JSON and back.
type verdictFormat[V any] struct {
	encode func(*symbol.Table, V) ([]byte, error)
	decode func(*symbol.Table, []byte) (V, error)
}

// plainFormat serves a verdict that refers to nothing in the program.
func plainFormat[V any]() verdictFormat[V] {
	return verdictFormat[V]{
		encode: func(_ *symbol.Table, verdict V) ([]byte, error) { return json.Marshal(verdict) },
		decode: func(_ *symbol.Table, data []byte) (verdict V, err error) {
			err = json.Unmarshal(data, &verdict)
			return verdict, err
		},
	}
}

var summaryFormat = verdictFormat[Summary]{encodeSummary, decodeSummary}

// These mirror Summary, Sharing and Access, with names for the types and variables. The literals that convert between
// them have no keys, so that a field which is added on one side does not compile until it is saved too.
type (
	savedSummary struct {
		Params      []Param
		FreshYields bool
		Yields      facts.Reuse
		Sharing     savedSharing
	}
	savedSharing struct {
		Receiver         savedAccess
		Params           []savedAccess
		Variables        map[symbol.Name]savedAccess
		Settings         facts.Settings
		ResultsShare     []symbol.Name
		SingleWordAccess bool
		Unlocked         []int
	}
	savedAccess struct {
		Mode            facts.AccessMode
		Changes, Shares []symbol.Name `json:",omitempty"`
	}
)

func encodeSummary(symbols *symbol.Table, s Summary) ([]byte, error) {
	sharing, err := saveSharing(symbols, s.Sharing)
	if err != nil {
		return nil, err
	}
	return json.Marshal(savedSummary{s.Params, s.FreshYields, s.Yields, sharing})
}

func decodeSummary(symbols *symbol.Table, data []byte) (Summary, error) {
	var s savedSummary
	if err := json.Unmarshal(data, &s); err != nil {
		return Summary{}, err
	}
	sharing, err := restoreSharing(symbols, s.Sharing)
	return Summary{s.Params, s.FreshYields, s.Yields, sharing}, err
}

func saveSharing(symbols *symbol.Table, s Sharing) (savedSharing, error) {
	save := func(a Access) (savedAccess, error) {
		changes, changesErr := convertAll(a.Changes, symbols.NameOfType)
		shares, sharesErr := convertAll(a.Shares, symbols.NameOfType)
		return savedAccess{a.Mode, changes, shares}, errors.Join(changesErr, sharesErr)
	}
	nameOf := func(v *types.Var) (symbol.Name, error) { return symbols.NameOfObject(v) }
	receiver, receiverErr := save(s.Receiver)
	params, paramsErr := convertAll(s.Params, save)
	variables, variablesErr := convertMap(s.Variables, nameOf, save)
	common, commonErr := convertAll(s.ResultsShare, symbols.NameOfType)
	return savedSharing{receiver, params, variables, s.Settings, common, s.SingleWordAccess, s.Unlocked},
		errors.Join(receiverErr, paramsErr, variablesErr, commonErr)
}

func restoreSharing(symbols *symbol.Table, s savedSharing) (Sharing, error) {
	restore := func(a savedAccess) (Access, error) {
		changes, changesErr := convertAll(a.Changes, symbols.Type)
		shares, sharesErr := convertAll(a.Shares, symbols.Type)
		return Access{a.Mode, changes, shares}, errors.Join(changesErr, sharesErr)
	}
	variableOf := func(name symbol.Name) (*types.Var, error) {
		v, ok := symbols.Object(name).(*types.Var)
		if !ok {
			return nil, fmt.Errorf("the program has no variable %q", name)
		}
		return v, nil
	}
	receiver, receiverErr := restore(s.Receiver)
	params, paramsErr := convertAll(s.Params, restore)
	variables, variablesErr := convertMap(s.Variables, variableOf, restore)
	common, commonErr := convertAll(s.ResultsShare, symbols.Type)
	return Sharing{receiver, params, variables, s.Settings, common, s.SingleWordAccess, s.Unlocked},
		errors.Join(receiverErr, paramsErr, variablesErr, commonErr)
}

func convertAll[From, To any](all []From, convert func(From) (To, error)) ([]To, error) {
	var converted []To
	for _, from := range all {
		to, err := convert(from)
		if err != nil {
			return nil, err
		}
		converted = append(converted, to)
	}
	return converted, nil
}

func convertMap[K, L comparable, V, W any](
	all map[K]V, convertKey func(K) (L, error), convertValue func(V) (W, error),
) (map[L]W, error) {
	converted := make(map[L]W, len(all))
	for k, v := range all {
		key, keyErr := convertKey(k)
		value, valueErr := convertValue(v)
		if err := errors.Join(keyErr, valueErr); err != nil {
			return nil, err
		}
		converted[key] = value
	}
	return converted, nil
}
