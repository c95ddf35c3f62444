"""What the report says, one topic a module. None of them knows of HTML or workbooks."""
