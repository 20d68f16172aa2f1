package fleet

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type object[T any] interface {
	metav1.Object
	DeepCopy() T
}

// update writes an edited copy of *known and keeps the result there. If someone
// else wrote first, it edits their version instead, at once.
func update[T object[T]](
	f *Fleet, known *T,
	get func(context.Context, string, metav1.GetOptions) (T, error),
	put func(context.Context, T, metav1.UpdateOptions) (T, error),
	edit func(T),
) error {
	const tries = 5
	draft := (*known).DeepCopy()
	for try := 1; ; try++ {
		edit(draft)
		stored, err := put(f.ctx, draft, metav1.UpdateOptions{})
		if err == nil {
			*known, f.wrote = stored, true
			return nil
		}
		if !apierrors.IsConflict(err) || try == tries {
			return err
		}
		latest, errGet := get(f.ctx, draft.GetName(), metav1.GetOptions{})
		if errGet != nil {
			return errGet
		}
		if latest.GetUID() != draft.GetUID() {
			return err
		}
		draft = latest
	}
}

// unlessGone drops the error of a write to an object that has been deleted or
// replaced. The news of that is on its way.
func unlessGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// exactly keeps a deletion from hitting a later object of the same name.
func exactly(o metav1.Object) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(o.GetUID()))}
}
