"""What has changed between visits, judged from the photos themselves at the same places."""
