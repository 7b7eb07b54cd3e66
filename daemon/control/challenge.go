package control

import "context"

// rotateChallengeKeys is the cron job that replaces the key which signs challenges and passes, when it is due.
func (c *Control) rotateChallengeKeys(ctx context.Context) error {
	if keys := c.Rules().challengeKeys; keys.At(c.Now()).Current == keys.Current {
		return nil
	}
	return c.changeRules(ctx, func(next *Rules) error { return c.takeChallengeKeys(ctx, next) })
}

// takeChallengeKeys brings the keys of some rules up to date. They are stored before any edge gets them.
func (c *Control) takeChallengeKeys(ctx context.Context, rules *Rules) error {
	stored, err := c.Store.ChallengeKeys(ctx)
	if err != nil {
		return err
	}
	rules.challengeKeys = stored.At(c.Now())
	return c.Store.PutChallengeKeys(ctx, rules.challengeKeys)
}
