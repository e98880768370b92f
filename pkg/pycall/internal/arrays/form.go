package arrays

import (
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file chooses the form in which Python gets the arrays of a call. wire/convert.c then makes the objects.

// ArrayForm returns the form that a directive names, or else that of the first argument that belongs to a framework.
func ArrayForm(c pycall.Conv) facts.Form {
	if c.Frame.Form == facts.NoForm {
		c.Frame.Form = chooseForm(c)
	}
	return c.Frame.Form
}

func chooseForm(c pycall.Conv) facts.Form {
	returns := &c.Fn.Returns
	if returns.Form != facts.NoForm {
		return returns.Form
	}
	for i := range c.Fn.Params {
		p := &c.Fn.Params[i]
		if p.Mode == facts.Plain || returns.Like != "" && returns.Like != p.Name {
			continue
		}
		switch v := c.Arg(i).FirstOfAFramework(); {
		case v == nil:
		case v.Form() == facts.OtherForm:
			return facts.Form(c.CallHook(wire.HookForm, v, "", facts.Plain).Word)
		default:
			return v.Form()
		}
	}
	return facts.DefaultForm
}

// ChooseFormOf sets the form of a tensor that is being given. byDefault serves if neither a directive nor an argument
// names a framework.
func ChooseFormOf(c pycall.Conv, out *wire.Value, byDefault facts.Form) {
	switch form := ArrayForm(c); form {
	case facts.DefaultForm:
		out.SetForm(byDefault)
	case facts.ListForm:
		listResultsAtEnd(c)
		out.SetForm(form)
	default:
		out.SetForm(form)
	}
}
